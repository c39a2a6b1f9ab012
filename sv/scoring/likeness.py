"""Whether two speakers were recorded alike, so that the scores of one say how strangers score on the other.

A supervector matches whatever two recordings share, and not only the voice. Three cheap measures show most of it:

- The colour, which is the fine structure of the long-term spectrum. A room or a microphone sets it.
- The dynamics, which are how the frames' levels are spread. A noise gate, a compressor or clipping changes them.
- Each UBM's occupancies. They are peculiar for a fixed phrase, a child, a raised voice or a song.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sv.arrays import FloatArray

# The colour, the dynamics, and then each UBM's share of the frames on each Gaussian over the root of its weight.
Conditions = Sequence[FloatArray]

_FRAME_SECONDS, _MAX_FRAMES = 0.064, 4000
_BINS = 257  # Up to 4 kHz, whatever the sample rate.
_FINE_BINS, _COARSE_BINS = 3, 41
_LEVEL_QUANTILES = 0.05, 0.25, 0.55, 0.75, 0.95
_QUIETEST, _LEAST_STEP = 100, 0.01  # Floors for a power on the 16-bit scale, and for a step between log levels.
# At these, a stranger counts for nothing: two squared distances, and a log ratio of overlaps.
_OTHER_COLOUR, _OTHER_DYNAMICS, _OTHER_SOUNDS = 220, 2.4, 0.7
_GATED = 1.2
MAX_VOICES, POOLED_RECORDINGS = (
    40,
    5,
)  # These bound the work of a decision, however many people and recordings there are.


class Voice(NamedTuple):
    """Someone who shows how strangers score.

    Attributes:
        vectors: For each fitted stream, the mean over their longest recordings. It stands for a long test, on which
            strangers score highest.
    """

    vectors: Sequence[FloatArray]
    conditions: Conditions


def colour_and_dynamics(speech: FloatArray, rate: int) -> list[FloatArray]:
    """The first two `Conditions`, from samples of speech at the standard level."""
    from scipy.ndimage import uniform_filter1d

    size = round(_FRAME_SECONDS * rate)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(speech, (0, max(0, size - len(speech)))), size)
    frames = frames[:: max(size // 4, len(frames) // _MAX_FRAMES)]
    power = np.abs(np.fft.rfft(frames * np.hanning(size))[:, :_BINS]) ** 2
    levels = np.log(power.sum(axis=1) + _QUIETEST)
    spectrum = np.log(power[levels >= np.median(levels)] + _QUIETEST).mean(axis=0)
    colour = uniform_filter1d(spectrum, _FINE_BINS) - uniform_filter1d(spectrum, _COARSE_BINS)
    dynamics = np.log(np.diff(np.quantile(levels, _LEVEL_QUANTILES)).clip(min=_LEAST_STEP))
    return [colour.astype(np.float32), dynamics.astype(np.float32)]


def mean_conditions(recordings: Sequence[tuple[float, Conditions]]) -> Conditions:
    """A speaker's, from each recording's seconds and conditions. Empty means unknown, and one such is enough."""
    seconds, conditions = zip(*recordings, strict=True)
    if not all(conditions):
        return []
    return [np.average(each, axis=0, weights=seconds).astype(np.float32) for each in zip(*conditions, strict=True)]


def is_gated(conditions: Conditions) -> bool:
    """Whether the quietest frames lie far below the rest, which are close together, as after a noise gate."""
    if not conditions:
        return False
    lowest_step, *steps = conditions[1]
    return bool(lowest_step - steps[0] - steps[1] > _GATED)


def likeness(speaker: Conditions, stranger: Conditions) -> float:
    """From 1 for the same conditions to 0 for plainly different or unknown ones. The worst measure decides."""
    if not (speaker and stranger):
        return 0.0
    colour, dynamics, *ubms = zip(speaker, stranger, strict=True)
    overlaps = [np.log(own @ own / max(float(own @ other), 1e-10)) for own, other in ubms]
    difference = max(
        np.sum(np.subtract(*colour) ** 2) / _OTHER_COLOUR,
        np.sum(np.subtract(*dynamics) ** 2) / _OTHER_DYNAMICS,
        np.mean(overlaps or 0) / _OTHER_SOUNDS,
    )
    return float(max(0, 1 - difference) ** 2)
