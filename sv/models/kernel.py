"""The products between the vectors that SVMs are trained on, in the two forms that the solver takes."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from sv.arrays import FloatArray, IntArray

RUN_VECTORS = 4096  # Two runs of supervectors take under 2 GB, and reading them is quick beside their product.
_CACHED_VALUES = 1 << 17  # So many gathered values are still in the processor's cache when they are summed.


def runs(count: int) -> list[slice]:
    """Divide so many vectors into runs of near-equal length."""
    number = -(-count // RUN_VECTORS)
    return [slice(count * run // number, count * (run + 1) // number) for run in range(number)]


class TiledKernel:
    """The products between all the vectors, computed beforehand. The tiles may be files that are mapped to memory.

    Args:
        tiles: The vectors come in runs, and `tiles[i][j]` has the products of run i with run j, in C order.
    """

    def __init__(self, tiles: Sequence[Sequence[FloatArray]]) -> None:
        self.tiles = tiles
        self.edges = [0, *accumulate(len(strip[0]) for strip in tiles)]

    def extended(self, cross: FloatArray, own: FloatArray) -> "TiledKernel":
        """With one more run, given its products with all the earlier vectors and with itself."""
        below = [np.ascontiguousarray(tile) for tile in np.hsplit(cross, self.edges[1:-1])]
        above = [[*strip, np.ascontiguousarray(tile.T)] for strip, tile in zip(self.tiles, below, strict=True)]
        return TiledKernel([*above, [*below, own]])

    def _by_run(self, rows: IntArray) -> Iterator[tuple[int, slice, IntArray]]:
        """Each run that has some of the ascending rows: its number, their positions, and their rows within it."""
        cuts = rows.searchsorted(self.edges).tolist()
        for run, start in enumerate(self.edges[:-1]):
            if cuts[run] < cuts[run + 1]:
                positions = slice(cuts[run], cuts[run + 1])
                yield run, positions, rows[positions] - start

    def among(self, rows: IntArray) -> FloatArray:
        """The square matrix of some ascending rows."""
        products, found = np.empty((len(rows), len(rows)), np.float32), list(self._by_run(rows))
        for count, (i, down, left) in enumerate(found, 1):
            for j, across, right in found[:count]:
                tile = self.tiles[i][j]
                products[down, across] = gathered = tile.take(left[:, None] * tile.shape[1] + right)
                if i != j:
                    products[across, down] = gathered.T
        return products

    def weighted_sum(self, rows: IntArray, weights: FloatArray, size: int) -> FloatArray:
        """The weighted sum of some ascending rows, in the first `size` columns, which are whole runs."""
        total, weights = np.zeros(size, np.float32), weights.astype(np.float32)
        for run, positions, within in self._by_run(rows):
            for tile, start in zip(self.tiles[run][: self.edges.index(size)], self.edges, strict=False):
                columns, step = total[start : start + tile.shape[1]], 1 + _CACHED_VALUES // tile.shape[1]
                for first in range(0, len(within), step):
                    columns += weights[positions][first : first + step] @ tile[within[first : first + step]]
        return total


class KernelOnDemand:
    """The same products, computed as they are asked for. One SVM needs only a small part of them."""

    def __init__(self, background: FloatArray, enrolment: FloatArray, scale: float) -> None:
        self._parts, self._scale = (background, enrolment), scale

    def _vectors(self, rows: IntArray) -> FloatArray:
        background, enrolment = self._parts
        vectors, is_enrolled = background[rows.clip(max=len(background) - 1)], rows >= len(background)
        vectors[is_enrolled] = enrolment[rows[is_enrolled] - len(background)]
        return np.asarray(vectors)

    def among(self, rows: IntArray) -> FloatArray:
        vectors = self._vectors(rows)
        return np.asarray(vectors @ vectors.T / self._scale)

    def weighted_sum(self, rows: IntArray, weights: FloatArray, size: int) -> FloatArray:
        direction = weights.astype(np.float32) @ self._vectors(rows) / self._scale
        return np.concatenate([part @ direction for part in self._parts])[:size]


Kernel = TiledKernel | KernelOnDemand
