"""Arrays that can be had only once, and may not fit in memory."""

import io
import math
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from sv.arrays import FloatArray

_MAX_HELD_BYTES = 1 << 24


@contextmanager
def spooled(arrays: Iterable[FloatArray]) -> Iterator[Callable[[], Iterator[FloatArray]]]:
    """Yield a function that starts a pass. The first keeps the arrays in a temporary file, and must be finished."""
    remaining = iter(arrays)

    def one_pass() -> Iterator[FloatArray]:
        spool.seek(0)
        while spool.peek(1):
            yield np.load(spool)
        for array in remaining:
            np.save(spool, array)
            yield array

    with tempfile.TemporaryFile() as spool:
        yield one_pass


class SpooledTable(Mapping[str, FloatArray]):
    """Float32 arrays by key. Once they are many, they lie in a temporary file that has no name."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MAX_HELD_BYTES)  # noqa: SIM115
        self._places: dict[str, tuple[int, tuple[int, ...]]] = {}
        weakref.finalize(self, self._file.close)

    def __setitem__(self, key: str, array: FloatArray) -> None:
        self._places[key] = self._file.seek(0, io.SEEK_END), array.shape
        self._file.write(array.astype(np.float32).tobytes())

    def __getitem__(self, key: str) -> FloatArray:
        start, shape = self._places[key]
        self._file.seek(start)
        return np.frombuffer(self._file.read(4 * math.prod(shape)), np.float32).reshape(shape)

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
