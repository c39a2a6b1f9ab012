"""Landmarks: short runs of samples that are picked by their own values, so that every copy or piece picks the same.

Two recordings hold the same audio where their landmarks agree at one shift in time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sv.arrays import IntArray

WIDTH = 16  # Samples in a landmark.
_ONE_IN = 512  # About one position in so many starts a landmark.
_MIN_SWING = 32  # On the 16-bit scale. Silence stays below this, even with dither or as A-law.
_MULTIPLIER = np.uint32(0x9E3779B1)
_WEIGHTS = np.cumprod(np.full(WIDTH, 0x9E3779B97F4A7C15, np.uint64))
_MIN_AGREEMENT = 0.98  # Two decoders of a lossy format round a few samples differently.


class Landmarks(NamedTuple):
    positions: IntArray  # Ascending, in samples.
    keys: NDArray[np.uint64]  # A hash of the samples at each.

    def between(self, start: int, end: int) -> NDArray[np.uint64]:
        """The keys of those that lie wholly within these samples."""
        return self.keys[(self.positions >= start) & (self.positions + WIDTH <= end)]


def has_sound(samples: NDArray[np.int16]) -> bool:
    return int(samples.max()) - int(samples.min()) >= _MIN_SWING


def find_landmarks(samples: NDArray[np.int16], start: int) -> Landmarks:
    """The landmarks of a block that begins at sample `start` of its recording."""
    wide, count = samples.view(np.uint16).astype(np.uint32), max(0, len(samples) - WIDTH + 1)
    mixed = (wide[:count] << 16 | wide[1 : count + 1]) * _MULTIPLIER + wide[2 : count + 2] + np.uint32(1)
    positions = np.flatnonzero(mixed * _MULTIPLIER < 2**32 // _ONE_IN)
    runs = samples[positions[:, None] + np.arange(WIDTH)].astype(np.int64)
    loud = np.ptp(runs, axis=1) >= _MIN_SWING
    return Landmarks((positions[loud] + start).astype(np.int32), runs[loud].view(np.uint64) @ _WEIGHTS)


def coincide(first: Landmarks, first_length: int, second: Landmarks, second_length: int, shift: int) -> bool:
    """Whether two recordings are the same wherever they overlap, if the second starts `shift` samples into the first.

    A jingle that both have is not shared audio. So they must not differ before or after what is common, and that must
    be at least half the sound of one of them.
    """
    ours, theirs = first.between(shift, shift + second_length), second.between(-shift, first_length - shift)
    if 2 * len(ours) < len(first.keys) and 2 * len(theirs) < len(second.keys):
        return False
    ours, theirs = np.unique(ours), np.unique(theirs)  # A steady tone counts once, however long it lasts.
    common = len(np.intersect1d(ours, theirs, assume_unique=True))
    return common >= max(1, _MIN_AGREEMENT * max(len(ours), len(theirs)))
