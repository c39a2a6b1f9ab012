"""Filterbank features equal to those of Kaldi's compute-fbank-feats under the same options."""

from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.frontend.mel import MelSettings, join_blocks, log_in_place, mel_blocks
from sv.settings import setting


@dataclass(frozen=True)
class FbankSettings(MelSettings):
    use_energy: bool = setting(False, "Add log energy as the first column")
    htk_compat: bool = setting(False, "Put the energy last")
    use_log_fbank: bool = setting(True, "Take the logarithm of the filters' outputs")
    use_power: bool = setting(True, "Filter the power spectrum; if false, the magnitudes")


def compute_fbank(samples: FloatArray, settings: FbankSettings) -> FloatArray:
    """(frames, mel bins and any energy), of samples on the 16-bit scale at `settings.rate`."""
    parts = []
    for mel, energy in mel_blocks(samples, settings, settings.use_energy, settings.use_power):
        feats = log_in_place(mel) if settings.use_log_fbank else mel
        parts.append(np.column_stack([energy, feats]) if settings.use_energy else feats)
    return join_blocks(parts, settings, settings.use_energy and settings.htk_compat)
