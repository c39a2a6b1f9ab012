"""Cutting a signal into overlapping frames, and going through them a block at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sv.arrays import FloatArray

BLOCK_FRAMES = 256  # Few enough that a block's temporaries stay in the processor's cache.


def frames_of(samples: FloatArray, *, first: int, length: int, shift: int, count: int) -> FloatArray:
    """A read-only view, (count, length), of frames that start at sample `first`. Past its ends the signal is mirrored."""
    before, after = max(0, -first), max(0, first + (count - 1) * shift + length - len(samples))
    if before or after:
        samples = np.pad(samples, (before, after), mode="symmetric")
    return sliding_window_view(samples[first + before :], length)[::shift][:count]


def blocks(count: int) -> Iterator[slice]:
    """Consecutive runs of frames, so that no temporary grows with the recording."""
    return (slice(start, min(start + BLOCK_FRAMES, count)) for start in range(0, count, BLOCK_FRAMES))
