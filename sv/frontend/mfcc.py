"""MFCCs equal to those of Kaldi's compute-mfcc-feats under the same options."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.frontend.mel import MelSettings, join_blocks, log_in_place, mel_blocks
from sv.settings import setting


@dataclass(frozen=True)
class MfccSettings(MelSettings):
    num_ceps: int = setting(13, "Number of cepstra, C0 included", minimum=1)
    cepstral_lifter: float = setting(22.0, "Liftering constant; 0 for none", minimum=0)
    use_energy: bool = setting(True, "Put log energy in the place of C0")
    htk_compat: bool = setting(False, "Put energy or C0 last, and scale C0 by the square root of 2")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.num_ceps > self.num_mel_bins:
            raise InputError(f"--num-ceps={self.num_ceps} cannot exceed --num-mel-bins={self.num_mel_bins}")


@lru_cache(maxsize=32)
def _liftered_dct(settings: MfccSettings) -> FloatArray:
    """The orthonormal DCT-II with the lifter folded in, (mel bins, cepstra)."""
    bins, order, lifter = settings.num_mel_bins, np.arange(settings.num_ceps), settings.cepstral_lifter
    dct: FloatArray = np.sqrt(2 / bins) * np.cos(np.pi / bins * np.outer(np.arange(bins) + 0.5, order))
    if not settings.htk_compat:
        dct[:, 0] /= np.sqrt(2)
    return np.asarray(dct * (1 + lifter / 2 * np.sin(np.pi * order / lifter)) if lifter else dct, np.float32)


def compute_mfcc(samples: FloatArray, settings: MfccSettings) -> FloatArray:
    """Static MFCCs, (frames, cepstra), of samples on the 16-bit scale at `settings.rate`."""
    parts = []
    for mel, energy in mel_blocks(samples, settings, settings.use_energy):
        parts.append(log_in_place(mel) @ _liftered_dct(settings))
        if settings.use_energy:
            parts[-1][:, 0] = energy
    return join_blocks(parts, settings, settings.htk_compat)
