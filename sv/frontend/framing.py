"""Cutting a signal into overlapping frames, and going through them a block at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sv.arrays import FloatArray

BLOCK_FRAMES = 128  # Few enough that a block's temporaries stay in the processor's cache.


def frames_of(samples: FloatArray, *, first: int, length: int, shift: int, count: int) -> FloatArray:
    """A read-only view, (count, length), of frames from sample `first` on. The signal's ends are mirrored."""
    before, after = max(0, -first), max(0, first + (count - 1) * shift + length - len(samples))
    if before or after:
        samples = np.pad(samples, (before, after), mode="symmetric")
    return sliding_window_view(samples[first + before :], length)[::shift][:count]


def blocks(count: int, size: int | None = None) -> Iterator[slice]:
    """Consecutive runs of frames, so that no temporary grows with the recording."""
    size = size or BLOCK_FRAMES
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def power_spectra(frames: FloatArray, window: FloatArray, size: int) -> FloatArray:
    """|FFT|^2 of windowed frames padded with zeros to `size`, (frames, size / 2 + 1), in float32."""
    padded = np.zeros((len(frames), size), np.float32)
    np.multiply(frames, size * window, out=padded[:, : len(window)])
    power: FloatArray = np.abs(np.fft.rfft(padded, norm="forward"))  # With no norm, NumPy takes a slow float64 path.
    power *= power
    return power


def without_mean(frames: FloatArray) -> FloatArray:
    """Subtract from each frame its own mean."""
    centred = frames.copy()
    centred -= np.einsum("ij->i", centred)[:, None] / frames.shape[1]
    return centred
