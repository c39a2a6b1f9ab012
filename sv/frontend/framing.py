"""Cutting a signal into overlapping frames, and going through them a block at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from sv.arrays import FloatArray
from sv.compiled import aligned
from sv.frontend import framing_loops as loops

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


def _signal(frames: FloatArray) -> tuple[FloatArray, int]:
    """The float32 samples that the frames are views of, and the shift between them."""
    if frames.dtype != np.float32 or frames.strides[1] != 4 or frames.strides[0] <= 0:
        frames = np.array(frames, np.float32, order="C")
    shift = frames.strides[0] // 4
    return as_strided(frames, [max(0, (len(frames) - 1) * shift + frames.shape[1])], [4]), shift


def energies(frames: FloatArray, centred: bool) -> FloatArray:
    """Each frame's sum of squares, with `centred` about its own mean."""
    sums = np.empty(len(frames), np.float32)
    loops.add_squares(*_signal(frames), frames.shape[1], centred, sums)
    return sums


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
    (count, length), (signal, shift) = frames.shape, _signal(frames)
    # With no norm NumPy takes a slow float64 path, so the window makes up for one.
    scaled = np.asarray(size * window, np.float32).reshape(length)
    padded = aligned((min(count, BLOCK_FRAMES), max(size, length)), 0)
    parts: Any = np.empty((len(padded), size // 2 + 1), np.complex64)
    powers = np.empty((count, size // 2 + 1), np.float32)
    for run in blocks(count, BLOCK_FRAMES):
        rows = run.stop - run.start
        loops.cut(signal[run.start * shift :], shift, scaled, centred, float(emphasis), padded[:rows])
        np.fft.rfft(padded[:rows], norm="forward", out=parts[:rows])
        loops.square(parts.view(np.float32).ravel(), powers[run].ravel())
    return powers
