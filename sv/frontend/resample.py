"""Changing the sample rate, with soxr.

soxr removes the top twentieth of the lower rate's band, which the highest mel bins need. So the audio goes through a
slightly higher rate, whose filter ends where that band does, and then to twice the lower rate. From there it is enough
to drop every second sample.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from sv.arrays import FloatArray
from sv.errors import UnusableError

_HEADROOM = 1.05  # This leaves half the amplitude at the edge of the band.
_RINGING = 256  # For so many samples of the lower rate, the first pass must go on after the end.
_BLOCK_SAMPLES = 1 << 16


def _converted(blocks: Iterable[FloatArray], rate: float, new_rate: float) -> Iterator[FloatArray]:
    import soxr

    stream = soxr.ResampleStream(rate, new_rate, 1, "float32", "HQ")
    for block in blocks:
        yield stream.resample_chunk(np.ascontiguousarray(block, np.float32))
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True)


def _every_second(blocks: Iterable[FloatArray]) -> Iterator[FloatArray]:
    seen = 0
    for block in blocks:
        yield block[seen % 2 :: 2]
        seen += len(block)


def _with_zeros_between(block: FloatArray) -> FloatArray:
    doubled = np.zeros(2 * len(block), np.float32)
    doubled[::2] = 2 * block
    return doubled


def _new_length(length: int, rate: int, new_rate: int) -> int:
    return -(-length * new_rate // rate)


def resample_blocks(blocks: Iterable[FloatArray], rate: int, new_rate: int) -> Iterator[FloatArray]:
    """As `resample`, piece by piece. How the input is cut into blocks makes no difference to the samples."""
    if rate == new_rate:
        yield from blocks
        return
    taken = given = 0

    def with_silence_after() -> Iterator[FloatArray]:
        nonlocal taken
        for block in blocks:
            taken += len(block)
            yield block
        yield np.zeros(_RINGING * rate // min(rate, new_rate), np.float32)

    middle, source = round(_HEADROOM * min(rate, new_rate)), with_silence_after()
    if new_rate < rate:
        pieces = _every_second(_converted(_converted(source, rate, middle), middle, 2 * new_rate))
    else:
        pieces = _converted(_converted(map(_with_zeros_between, source), 2 * rate, middle), middle, new_rate)
    for piece in pieces:  # The output lags behind the input, so only that of the silence is cut off.
        wanted = piece[: _new_length(taken, rate, new_rate) - given]
        given += len(wanted)
        yield wanted


def resample(samples: FloatArray, rate: int, new_rate: int) -> FloatArray:
    """Resample without delay. On the way to 8 kHz, all below 3.7 kHz is kept and its aliases are 70 dB down."""
    if rate == new_rate or not len(samples):
        return samples
    blocks = (samples[start : start + _BLOCK_SAMPLES] for start in range(0, len(samples), _BLOCK_SAMPLES))
    result, done = np.empty(_new_length(len(samples), rate, new_rate), np.float32), 0
    for piece in resample_blocks(blocks, rate, new_rate):
        result[done : done + len(piece)] = piece
        done += len(piece)
    return result


def check_rate(rate: int, new_rate: int) -> None:
    """Refuse audio that lacks part of the band that `new_rate` promises."""
    if rate < new_rate:
        raise UnusableError(f"sampled at {rate} Hz, but {new_rate} Hz or more is needed")


def downsample(samples: FloatArray, rate: int, new_rate: int) -> FloatArray:
    check_rate(rate, new_rate)
    return resample(samples, rate, new_rate)
