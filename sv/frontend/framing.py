"""Cutting a signal into overlapping frames, and going through them a block at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import as_strided

from sv.arrays import FloatArray

BLOCK_FRAMES = 256  # Few enough that a block's temporaries stay in the processor's cache.


def frames_of(samples: FloatArray, *, first: int, length: int, shift: int, count: int) -> FloatArray:
    """A read-only view, (count, length), of frames from sample `first` on. The signal's ends are mirrored."""
    before, after = max(0, -first), max(0, first + (count - 1) * shift + length - len(samples))
    if before or after:
        samples = np.pad(samples, (before, after), mode="symmetric")
    stride = samples.strides[0]
    return as_strided(samples[first + before :], (count, length), (shift * stride, stride), writeable=False)


def blocks(count: int, size: int | None = None) -> Iterator[slice]:
    """Consecutive runs of frames, so that no temporary grows with the recording."""
    size = size or 4 * BLOCK_FRAMES
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def energies(frames: FloatArray, centred: bool) -> FloatArray:
    """Each frame's sum of squares, with `centred` about its own mean."""
    sums = np.empty(len(frames), np.float32)
    for run in blocks(len(frames), BLOCK_FRAMES):
        block = np.array(frames[run], np.float32)
        if centred:
            _centre(block, block.shape[1])
        sums[run] = np.vecdot(block, block)
    return sums


def _centre(block: FloatArray, length: int) -> None:
    """Subtract from each row the mean of its first `length` values. A product adds faster than `sum`."""
    block -= (block[:, :length] @ np.ones(length, np.float32) / length)[:, None]


def power_spectra(
    frames: FloatArray,
    window: FloatArray,
    size: int,
    *,
    centred: bool = False,
    emphasis: float = 0.0,
) -> FloatArray:
    """|FFT|^2 of windowed frames padded with zeros to `size`, (frames, size / 2 + 1), in float32.

    Args:
        centred: First subtract from each frame its own mean.
        emphasis: Then subtract this share of each sample from the next, as Kaldi does.
    """
    count, length = frames.shape
    scaled = np.zeros(size, np.float32)
    scaled[:length] = size * window  # With no norm NumPy takes a slow float64 path, so the window makes up for one.
    padded = np.zeros((min(count, BLOCK_FRAMES), size), np.float32)
    powers = np.empty((count, size // 2 + 1), np.float32)
    for run in blocks(count, BLOCK_FRAMES):
        block = padded[: run.stop - run.start]
        block[:, :length] = frames[run]
        if centred:
            _centre(block, length)
        if emphasis:
            first, flat = block[:, 0] * (1 - emphasis), block.ravel()
            flat[1:] -= emphasis * flat[:-1]
            block[:, 0] = first
        block *= scaled
        parts = np.fft.rfft(block, norm="forward").view(np.float32)
        parts *= parts
        np.add(parts[:, ::2], parts[:, 1::2], out=powers[run])
    return powers
