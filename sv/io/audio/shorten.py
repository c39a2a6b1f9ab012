"""Mu-law audio in version 2 of Robinson's shorten format, which FFmpeg decodes only for PCM.

The stream is a series of commands in Rice codes. Most give one block of one channel, as the errors of a predictor.
What is predicted is each sample's rank among the mu-law codes: 0 upwards if positive, and -1 downwards if negative.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from sv.arrays import FloatArray, IntArray
from sv.errors import UnusableError
from sv.io.audio.lengths import BLOCK_FRAMES, Blocks
from sv.jit import inlined, jit

_Bytes = NDArray[np.uint8]

_START, _MU_LAW_TYPE = b"ajkg\x02", 8
# The commands 0 to 3 predict by differences of that order.
_QUIT, _BLOCK_SIZE, _SHIFT, _LINEAR_PREDICTION, _ZEROS, _VERBATIM = range(4, 10)
_POLYNOMIALS = np.array([[0, 0, 0], [1, 0, 0], [2, -1, 0], [3, -3, 1]])
_FRACTION_BITS = 5  # Of the coefficients of linear prediction.
_MAX_BLOCK, _MAX_CHANNELS, _MAX_HISTORY, _MAX_SHIFT = 65535, 256, 32768, 12


class _CorruptError(Exception):
    """The stream cannot be decoded."""


@cache
def _levels() -> FloatArray:
    """The sample for each shift and rank + 128, or NaN where there is none.

    With a shift of s, only those codes are ranked that a multiple of 8 * 2^s is coded as.
    """
    codes = np.arange(128)
    steps = 8 << (codes >> 4)
    lower_edges = (16 + codes % 16) * steps - 132
    magnitudes = (lower_edges + steps // 2) / 32768
    levels = np.full((_MAX_SHIFT + 1, 256), np.nan, np.float32)
    for shift, row in enumerate(levels):
        used = np.searchsorted(lower_edges, np.arange(0, 32769, 8 << shift), "right") - 1
        positive, negative = magnitudes[np.unique(used[:-1])], 0 - magnitudes[np.unique(used)[::-1]]
        row[128 - len(negative) : 128 + len(positive)] = np.append(negative, positive)
    return levels


@inlined
def _unsigned(data: _Bytes, at: int, width: int) -> tuple[int, int]:
    """The number at bit `at`, and where it ends. A run of zeros counts its high part, and `width` bits follow a one."""
    value, end = 0, 8 * len(data)
    while at < end and not data[at >> 3] & 128 >> (at & 7):
        value, at = value + 1, at + 1
    if width > 32 or at + width >= end:
        raise _CorruptError  # The shorten stream ends before its last command.
    for bit in range(at + 1, at + 1 + width):
        value = 2 * value + int(data[bit >> 3] >> (~bit & 7) & 1)
    return value, at + 1 + width


@inlined
def _signed(data: _Bytes, at: int, width: int) -> tuple[int, int]:
    value, at = _unsigned(data, at, width + 1)
    return (value >> 1) ^ -(value & 1), at


@inlined
def _sized(data: _Bytes, at: int) -> tuple[int, int]:
    """A number that comes after its own width."""
    width, at = _unsigned(data, at, 2)
    return _unsigned(data, at, width)


@inlined
def _mean(values: IntArray) -> int:
    """As the encoder rounds it: half is added, and the quotient is cut towards zero."""
    total = len(values) // 2
    for value in values:
        total += value
    return int(total / max(1, len(values)))


@inlined
def _read_ranks(data: _Bytes, at: int, command: int, offset: int, ranks: IntArray, weights: IntArray) -> int:
    """Fill `ranks` after the earlier ones that it starts with, one for each weight. Returns where the block ends."""
    width, at = _unsigned(data, at, 3)
    history, order, constant = len(weights), command, offset if command == 0 else 0
    if command == _LINEAR_PREDICTION:
        order, at = _unsigned(data, at, 2)
        if order > history:
            raise _CorruptError  # A predictor in the shorten stream is longer than its header allows.
        constant = offset + 1 << _FRACTION_BITS
        for lag in range(order):
            weights[lag], at = _signed(data, at, _FRACTION_BITS)
            constant -= weights[lag] * offset
    else:
        constant <<= _FRACTION_BITS
        for lag in range(order):
            weights[lag] = _POLYNOMIALS[order, lag] << _FRACTION_BITS
    for index in range(history, len(ranks)):
        prediction = constant
        for lag in range(order):
            prediction += weights[lag] * ranks[index - 1 - lag]
        error, at = _signed(data, at, width)
        ranks[index] = error + (prediction >> _FRACTION_BITS)
    return at


@jit
def _read_frames(
    data: _Bytes, state: IntArray, past: IntArray, means: IntArray, levels: FloatArray, room: IntArray, out: FloatArray
) -> None:
    """Decode until `out` has no room for another block, or the stream quits.

    Args:
        state: The position in bits, the size of a block, the shift, and the frames that the last call decoded. It is
            kept up to date, as are the next two.
        past: Each channel's last ranks.
        means: The means of each channel's last blocks.
        room: For the weights of a predictor, as many ranks before a block, and the block.
        out: (channels, frames).
    """
    at, size, shift, history = state[0], state[1], state[2], past.shape[1]
    weights, buffer = room[:history], room[history:]
    frames = channel = 0
    while frames + _MAX_BLOCK < out.shape[1]:
        command, at = _unsigned(data, at, 2)
        if command == _QUIT and channel == 0:
            break
        if command == _BLOCK_SIZE and channel == 0:
            size, at = _sized(data, at)
        elif command == _SHIFT:
            shift, at = _unsigned(data, at, 2)
        elif command == _VERBATIM:
            count, at = _unsigned(data, at, 5)
            for _ in range(count):
                at = _unsigned(data, at, 8)[1]
        elif command in (_QUIT, _BLOCK_SIZE) or command > _VERBATIM or shift > _MAX_SHIFT or not 0 < size <= _MAX_BLOCK:
            raise _CorruptError  # The shorten stream has an impossible command.
        else:
            ranks = buffer[: history + size]
            for index in range(len(ranks)):
                ranks[index] = past[channel, index] if index < history else 0
            if command != _ZEROS:
                at = _read_ranks(data, at, command, _mean(means[channel]) >> shift, ranks, weights)
            for index, rank in enumerate(ranks[history:]):
                if not -128 <= rank < 128 or np.isnan(levels[shift, rank + 128]):
                    raise _CorruptError  # The shorten stream has a sample that mu-law does not have.
                out[channel, frames + index] = levels[shift, rank + 128]
            for index in range(history):
                past[channel, index] = ranks[size + index]
            last = means.shape[1] - 1
            for index in range(last + 1):
                means[channel, index] = means[channel, index + 1] if index < last else _mean(ranks[history:]) << shift
            channel = (channel + 1) % len(out)
            frames += size if channel == 0 else 0
    state[0], state[1], state[2], state[3] = at, size, shift, frames


def _blocks(content: bytes, rate: int) -> Blocks:
    data, at, fields = np.frombuffer(content, np.uint8), 8 * len(_START), []
    if not content.startswith(_START):
        raise UnusableError("shortened mu-law is supported only in version 2 of shorten")
    for _ in range(6):
        value, at = _sized(data, at)
        fields.append(value)
    kind, channels, size, order, blocks_in_mean, skipped_bytes = fields
    if kind != _MU_LAW_TYPE or skipped_bytes:
        raise UnusableError(f"corrupt, or a kind of shortened mu-law that is not supported: its header has {fields}")
    if not (0 < channels <= _MAX_CHANNELS and 0 <= order <= _MAX_HISTORY and 0 <= blocks_in_mean <= _MAX_HISTORY):
        raise UnusableError(f"corrupt: the shorten header has {fields}")
    state = np.array([at, size, 0, BLOCK_FRAMES], np.int64)
    past, means = (np.zeros((channels, count), np.int64) for count in (max(3, order), blocks_in_mean))
    room = np.empty(2 * past.shape[1] + _MAX_BLOCK, np.int64)
    out = np.empty((channels, BLOCK_FRAMES + _MAX_BLOCK), np.float32)
    while state[3] >= BLOCK_FRAMES:
        _read_frames(data, state, past, means, _levels(), room, out)
        if state[3]:
            yield out[:, : state[3]].copy().T, rate


def mu_law_blocks(content: bytes, rate: int) -> Blocks:
    """Decode a whole shorten stream."""
    try:
        yield from _blocks(content, rate)
    except _CorruptError:
        raise UnusableError("truncated or corrupt: the shorten stream cannot be decoded to its end") from None
