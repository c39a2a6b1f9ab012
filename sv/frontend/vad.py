"""Frame selection by energy: within a range of the loudest part, and above an absolute floor."""

from dataclasses import dataclass

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.frontend.framing import blocks
from sv.settings import Settings, setting

_CLICK_SECONDS = 0.1  # So much of the loudest sound is passed over in finding the level of the speech.


@dataclass(frozen=True)
class VadSettings(Settings):
    vad_range: float = setting(30.0, "Keep frames within this many dB of the loudest, clicks aside", minimum=0)
    vad_floor: float = setting(-60.0, "Never keep a frame below this level, in dB re full scale", maximum=0)
    vad_min_speech: float = setting(0.25, "Fewer seconds of speech than this count as none", minimum=0)


def frame_levels(frames: FloatArray) -> FloatArray:
    """The standard deviation of each frame, (frames, samples) on the 16-bit scale, in dB re full scale."""
    variances = np.concatenate([frames[block].var(axis=1) for block in blocks(len(frames))])
    levels: FloatArray = 10 * np.log10(np.maximum(variances / 32768**2, 1e-30))
    return levels


def select_frames(levels: FloatArray, shift_seconds: float, settings: VadSettings) -> BoolArray:
    """Which frames hold speech, given their levels in dB re full scale."""
    passed_over = min(round(_CLICK_SECONDS / shift_seconds), len(levels) - 1)
    loudest = np.sort(levels)[-1 - passed_over]
    voiced: BoolArray = levels >= max(loudest - settings.vad_range, settings.vad_floor)
    return voiced if voiced.sum() * shift_seconds >= settings.vad_min_speech else np.zeros_like(voiced)
