"""Arrays that can be had only once, and may not fit in memory."""

import io
import math
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from sv.arrays import FloatArray

_MAX_HELD_BYTES = 1 << 24


class SpooledTable(Mapping[str, FloatArray]):
    """Float32 arrays by key. Once they are many, they lie in a temporary file that has no name."""

    def __init__(self, entries: Iterable[tuple[str, FloatArray]] = ()) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MAX_HELD_BYTES)  # noqa: SIM115
        self._places: dict[str, tuple[int, tuple[int, ...]]] = {}
        weakref.finalize(self, self._file.close)
        for key, array in entries:
            self[key] = array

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
