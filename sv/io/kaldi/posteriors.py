"""Kaldi's archives of posteriors: for each frame, some Gaussians with their weights."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.kaldi.entries import read_key
from sv.io.kaldi.model_reader import read_numbers
from sv.io.kaldi.objects import BINARY, located, read_exactly
from sv.io.kaldi.specifiers import parse_rspecifier
from sv.io.streams import open_input

Pairs = list[tuple[float, float]]
_DAMAGED = "damaged, or not posteriors"


def _count(stream: IO[bytes]) -> int:
    size, count = struct.unpack("<bi", read_exactly(stream, 5))
    if size != 4 or count < 0:
        raise InputError(_DAMAGED)
    return int(count)


def _read_frames(stream: IO[bytes]) -> list[Pairs]:
    if (start := stream.read(1)) == BINARY[:1] and stream.read(1) == BINARY[1:]:
        frames = (read_exactly(stream, 10 * _count(stream)) for _ in range(_count(stream)))
        return [list(struct.iter_unpack("<xixf", frame)) for frame in frames]
    *texts, rest = (start if start == b"\n" else start + stream.readline()).split(b"]")
    values = [read_numbers(text.strip()[1:]) for text in texts]
    if rest.strip() or any(
        len(text.split()) != 1 + len(v) or len(v) % 2 for text, v in zip(texts, values, strict=True)
    ):
        raise InputError(_DAMAGED)
    return [list(zip(frame[::2], frame[1::2], strict=True)) for frame in values]


def _stats(posteriors: list[Pairs], frames: FloatArray, size: int) -> FloatArray:
    from scipy.sparse import csc_array

    if len(posteriors) != len(frames):
        raise InputError(f"posteriors of {len(posteriors)} frames, but there are {len(frames)} frames of features")
    gaussians, weights = np.reshape([pair for frame in posteriors for pair in frame], (-1, 2)).T
    if not np.isin(gaussians, np.arange(size)).all() or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"not posteriors of the model's {size} Gaussians")
    starts = np.cumsum([0, *map(len, posteriors)])
    matrix = csc_array((weights, gaussians.astype(int), starts), shape=(size, len(frames)))
    return np.asarray(matrix @ np.column_stack([np.ones(len(frames)), frames]), np.float32)


@contextmanager
def open_posteriors(rspecifier: str, size: int) -> Iterator[Callable[[str, FloatArray], FloatArray]]:
    """Yield a function from an utterance and its frames to its statistics. Ask in the order of the archive."""
    if (spec := parse_rspecifier(rspecifier)).kind != "ark":
        raise InputError(f"{rspecifier}: posteriors must be an archive, such as 'ark:copy-post {rspecifier} ark:- |'")

    def stats(utt: str, frames: FloatArray) -> FloatArray:
        while (key := read_key(stream, rspecifier)) is not None:
            with located(f"{rspecifier}: {key}"):
                posteriors = _read_frames(stream)
                if key == utt:
                    return _stats(posteriors, frames, size)
        raise InputError(f"{rspecifier}: no posteriors for {utt}; they must be in the order of the features")

    with open_input(spec.target) as stream:
        yield stats
        while stream.read(1 << 20):  # A program that writes into a pipe can then finish.
            pass
