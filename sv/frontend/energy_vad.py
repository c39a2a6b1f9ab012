"""Kaldi's energy VAD: a threshold on the first coefficient, and a vote among neighbouring frames."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError
from sv.settings import S, Settings, setting


@dataclass(frozen=True)
class EnergyVadSettings(Settings):
    energy_vad: bool = setting(False, "Decide as Kaldi's compute-vad does; each of the next five options implies it")
    vad_energy_threshold: float = setting(5.0, "The constant part of the threshold on log energy")
    vad_energy_mean_scale: float = setting(0.5, "Add this multiple of the mean log energy to the threshold", minimum=0)
    vad_frames_context: int = setting(
        0, "Frames on each side that take part in a frame's vote", minimum=0, maximum=10**9
    )
    vad_proportion_threshold: float = setting(0.6, "The share of them that must be above the threshold")
    omit_unvoiced_utts: bool = setting(False, "Write nothing for an utterance without a voiced frame")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.vad_proportion_threshold < 1:
            raise InputError(
                f"--vad-proportion-threshold must lie between 0 and 1, not {self.vad_proportion_threshold:g}"
            )

    @classmethod
    def from_options(cls: type[S], options: Mapping[str, str]) -> S:
        """Kaldi's vad.conf selects this VAD, even if it only repeats the defaults."""
        is_implied = options.keys() & cls().as_options().keys() - {"energy-vad"}
        return super().from_options({**options, "energy-vad": "true"} if is_implied else options)


def energy_vad(feats: FloatArray, settings: EnergyVadSettings) -> BoolArray:
    """Which frames are voiced, given features (frames, dimension) that have the log energy first.

    The arithmetic is in single precision, as Kaldi's is, because votes often tie.
    """
    energy, frames = np.asarray(feats[:, 0], np.float32), np.arange(len(feats))
    total = np.float32(energy.sum(dtype=np.float64))
    threshold = settings.vad_energy_threshold + settings.vad_energy_mean_scale * total / len(energy)
    loud_before = np.append(0, np.cumsum(energy > threshold))
    starts = np.maximum(frames - settings.vad_frames_context, 0)
    ends = np.minimum(frames + settings.vad_frames_context + 1, len(energy))
    needed = (ends - starts).astype(np.float32) * np.float32(settings.vad_proportion_threshold)
    voiced: BoolArray = loud_before[ends] - loud_before[starts] >= needed
    return voiced
