"""The mean of the vectors of each label, such as a speaker."""

from collections.abc import Iterable, Iterator

import numpy as np

from sv.arrays import FloatArray, IntArray


def row_blocks(vectors: FloatArray, values: int = 1 << 16) -> Iterator[slice]:
    """Runs of rows with about so many values, so that what is computed from them stays in the processor's cache."""
    step = values // vectors.shape[1] + 1
    return (slice(start, start + step) for start in range(0, len(vectors), step))


class LabelSums:
    """Sums in double precision, with the labels in byte order. Vectors may come a few at a time, in any order."""

    def __init__(self, labels: Iterable[str], dim: int) -> None:
        self.rows = {label: row for row, label in enumerate(sorted(set(labels)))}
        self.counts = np.zeros(len(self.rows), int)
        self._sums = np.zeros((len(self.rows), dim))

    def add(self, vectors: FloatArray, labels: Iterable[str]) -> IntArray:
        """Give the row that each vector was added to."""
        owners, dim = np.fromiter(map(self.rows.__getitem__, labels), int), vectors.shape[1]
        np.add.at(self.counts, owners, 1)
        for block in row_blocks(vectors):  # `at` is quick only with one axis and one type.
            places = owners[block, None] * dim + np.arange(dim)
            np.add.at(self._sums.ravel(), places.ravel(), np.asarray(vectors[block], np.float64).ravel())
        return owners

    def means(self) -> FloatArray:
        return self._sums / self.counts[:, None]
