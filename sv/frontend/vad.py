"""Frame selection by energy, inside the stretches of speech: within a range of the loudest part, and above a floor."""

from dataclasses import dataclass

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.frontend.framing import energies
from sv.settings import Settings, setting

_CLICK_SECONDS = 0.1  # So much of the loudest sound is passed over in finding the level of the speech.


@dataclass(frozen=True)
class VadSettings(Settings):
    vad_range: float = setting(30.0, "Keep frames within this many dB of the loudest, clicks aside", minimum=0)
    vad_floor: float = setting(-60.0, "Never keep a frame below this many dB, with the vowels at -22", maximum=0)
    vad_min_speech: float = setting(0.25, "Fewer seconds of speech than this count as none", minimum=0)


def frame_power(frames: FloatArray) -> FloatArray:
    """The variance of each frame, (frames, samples)."""
    return np.asarray(energies(frames, centred=True) / frames.shape[1])


def select_frames(powers: FloatArray, shift_seconds: float, settings: VadSettings) -> BoolArray:
    """Which frames hold speech, given their mean powers on the 16-bit scale."""
    levels = 10 * np.log10(np.maximum(powers / 32768**2, 1e-30))
    passed_over = min(round(_CLICK_SECONDS / shift_seconds), len(levels) - 1)
    loudest = np.sort(levels)[-1 - passed_over]
    voiced: BoolArray = levels >= max(loudest - settings.vad_range, settings.vad_floor)
    return voiced if voiced.sum() * shift_seconds >= settings.vad_min_speech else np.zeros_like(voiced)
