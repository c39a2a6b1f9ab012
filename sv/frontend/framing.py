"""Cutting a signal into overlapping frames, and going through them a block at a time."""

from collections.abc import Iterator

import numpy as np

from sv.arrays import FloatArray

BLOCK_FRAMES = 1024
_BLOCK_SAMPLES = 1 << 18  # Enough to repay the cost of each call, and few enough for the processor's cache.


def _mirrored(samples: FloatArray, start: int, end: int) -> FloatArray:
    places = np.arange(start, end) % (2 * len(samples))
    return samples[np.minimum(places, 2 * len(samples) - 1 - places)]


def frames_of(samples: FloatArray, *, first: int, length: int, shift: int, count: int) -> FloatArray:
    """A read-only view, (count, length), of frames from sample `first` on. The signal's ends are mirrored."""
    end = first + (count - 1) * shift + length
    covered = np.ascontiguousarray(samples[max(0, first) : end])
    if first < 0 or end > len(samples):
        covered = np.concatenate([_mirrored(samples, first, 0), covered, _mirrored(samples, len(samples), end)])
    strides = shift * covered.itemsize, covered.itemsize
    frames: FloatArray = np.ndarray((count, length), covered.dtype, covered, strides=strides)
    frames.flags.writeable = False
    return frames


def blocks(count: int, size: int | None = None) -> Iterator[slice]:
    """Consecutive runs of frames, so that no temporary grows with the recording."""
    size = size or BLOCK_FRAMES
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def energies(frames: FloatArray, centred: bool) -> FloatArray:
    """Each frame's sum of squares, with `centred` about its own mean."""
    sums = np.empty(len(frames), np.float32)
    for run in blocks(len(frames)):
        block = np.array(frames[run], np.float32)
        if centred:
            _centre(block, block.shape[1])
        sums[run] = np.vecdot(block, block)
    return sums


def row_sums(rows: FloatArray) -> FloatArray:
    """A product adds faster than `sum`."""
    return rows @ np.ones(rows.shape[1], np.float32)


def _centre(block: FloatArray, length: int) -> None:
    """Subtract from each row the mean of its first `length` values."""
    block -= (row_sums(block[:, :length]) / length)[:, None]


def power_spectra(
    frames: FloatArray,
    window: FloatArray,
    size: int,
    *,
    centred: bool = False,
    emphasis: float = 0.0,
    bins: slice = slice(None),
) -> FloatArray:
    """|FFT|^2 of windowed frames padded with zeros to `size`, (frames, size / 2 + 1), in float32.

    Args:
        centred: First subtract from each frame its own mean.
        emphasis: Then subtract this share of each sample from the next, as Kaldi does.
        bins: Keep only these.
    """
    count, length = frames.shape
    scaled = np.zeros(size, np.float32)
    scaled[:length] = size * window  # With no norm NumPy takes a slow float64 path, so the window makes up for one.
    powers = np.empty((count, len(range(size // 2 + 1)[bins])), np.float32)
    # One allocation for the block and its transform. Several of one size make malloc give their pages back each time.
    rows, width = min(count, max(1, _BLOCK_SAMPLES // size)), size // 2 * 2 + 2
    memory = np.empty(rows * (width + size), np.float32)
    transforms, padded = memory[: rows * width].reshape(rows, width), memory[rows * width :].reshape(rows, size)
    padded[:, length:] = 0
    for run in blocks(count, rows):
        block, parts = padded[: run.stop - run.start], transforms[: run.stop - run.start]
        block[:, :length] = frames[run]
        if centred:
            _centre(block, length)
        if emphasis:
            first, flat = block[:, 0] * (1 - emphasis), block.ravel()
            flat[1:] -= np.multiply(flat[:-1], emphasis, out=memory[: flat.size - 1])
            block[:, 0] = first
        block *= scaled
        np.fft.rfft(block, norm="forward", out=parts.view(np.complex64))
        parts *= parts
        np.add(parts[:, ::2][:, bins], parts[:, 1::2][:, bins], out=powers[run])
    return powers
