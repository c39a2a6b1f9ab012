"""Cutting a signal into overlapping frames, and going through them a block at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sv.arrays import FloatArray

BLOCK_FRAMES = 256  # Few enough that a block's temporaries stay in the processor's cache.


def frames_of(samples: FloatArray, *, first: int, length: int, shift: int, count: int) -> FloatArray:
    """A read-only view, (count, length), of frames from sample `first` on. The signal's ends are mirrored."""
    before, after = max(0, -first), max(0, first + (count - 1) * shift + length - len(samples))
    if before or after:
        samples = np.pad(samples, (before, after), mode="symmetric")
    return sliding_window_view(samples[first + before :], length)[::shift][:count]


def blocks(count: int) -> Iterator[slice]:
    """Consecutive runs of frames, so that no temporary grows with the recording."""
    return (slice(start, min(start + BLOCK_FRAMES, count)) for start in range(0, count, BLOCK_FRAMES))


def spectra_of(frames: FloatArray, window: FloatArray, size: int) -> FloatArray:
    """The FFT of windowed, zero-padded float32 frames, (frames, 2 x bins): real and imaginary parts in turn."""
    padded = np.zeros((len(frames), size), np.float32)
    np.multiply(frames, size * window, out=padded[:, : len(window)])
    return np.fft.rfft(padded, norm="forward").view(np.float32)  # Without a norm, NumPy takes a slow path in float64.


def without_mean(frames: FloatArray) -> FloatArray:
    """Subtract from each frame its own mean."""
    centred: FloatArray = frames - np.einsum("ij->i", frames)[:, None] / frames.shape[1]
    return centred
