"""The mean of the vectors of each label, such as a speaker."""

from collections.abc import Iterable

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.frontend.framing import blocks

_VALUES_IN_CACHE = 1 << 16


class LabelSums:
    """Sums in double precision, with the labels in byte order. Vectors may come a few at a time, in any order."""

    def __init__(self, labels: Iterable[str], dim: int) -> None:
        self.rows = {label: row for row, label in enumerate(sorted(set(labels)))}
        self.counts = np.zeros(len(self.rows), int)
        self._sums = np.zeros((len(self.rows), dim))

    def rows_of(self, labels: Iterable[str]) -> IntArray:
        return np.fromiter(map(self.rows.__getitem__, labels), int)

    def add(self, vectors: FloatArray, rows: IntArray) -> None:
        np.add.at(self.counts, rows, 1)
        dim = vectors.shape[1]
        for block in blocks(len(vectors), _VALUES_IN_CACHE // dim + 1):  # `at` is quick only on one axis of one type.
            places = rows[block, None] * dim + np.arange(dim)
            np.add.at(self._sums.ravel(), places.ravel(), np.asarray(vectors[block], np.float64).ravel())

    def means(self) -> FloatArray:
        return self._sums / self.counts[:, None]
