"""Within-class covariance normalisation for vectors too long to have a covariance matrix, and the cosine after it.

Where NAP removes the directions in which a speaker's own vectors differ most, this shrinks them until they vary no
more than the next direction does. A direction at the edge is hardly shrunk, so the rank matters little.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError
from sv.models.nap import remove_label_means, rows_by_label

log = logging.getLogger(__name__)

_SPARE_DIRECTIONS, _ITERATIONS = 64, 2
_BLOCK_ROWS = 512


def _leading_scatter(residuals: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
    """The largest eigenvalues of the scatter, and their directions as rows, by seeded subspace iteration."""
    dim = residuals.shape[1]
    basis: FloatArray = np.random.default_rng(0).standard_normal((dim, min(dim, count + _SPARE_DIRECTIONS)), np.float32)
    for _ in range(_ITERATIONS):
        basis = np.linalg.qr(residuals.T @ (residuals @ basis))[0]
    inside = (residuals @ basis).astype(np.float64)
    values, rotation = np.linalg.eigh(inside.T @ inside)
    return values[::-1][:count], (basis @ rotation[:, ::-1][:, :count].astype(np.float32)).T


@dataclass(frozen=True, eq=False)
class Wccn:
    """Takes x to y - B'B y, where y is x less the mean. The rows of B, `nuisance`, are orthogonal."""

    mean: FloatArray
    nuisance: FloatArray

    def _shrunk(self, centred: FloatArray) -> FloatArray:
        return np.asarray(centred - (centred @ self.nuisance.T) @ self.nuisance)

    def enroll(self, vectors: FloatArray, labels: Sequence[str], is_copy: BoolArray) -> FloatArray:
        """(labels in byte order, 2 dim): the mean direction of each one's originals, then that of their noisy copies.

        Each is shrunk a second time, which saves shrinking the tests.
        """
        means = []
        for rows in map(np.array, rows_by_label(labels).values()):
            means += [half if len(half) else rows for half in (rows[~is_copy[rows]], rows[is_copy[rows]])]
        for block in _blocks(vectors):
            block -= self.mean
            block /= self.lengths(block)[:, None]
        shrunk = self._shrunk(np.array([vectors[rows].mean(axis=0) for rows in means]))
        shrunk /= np.linalg.norm(shrunk, axis=1, keepdims=True).clip(min=1e-20)
        return self._shrunk(shrunk).reshape(len(means) // 2, -1)

    def lengths(self, centred: FloatArray) -> FloatArray:
        """Those that the vectors would have once shrunk."""
        lost = np.square(centred @ self.nuisance.T) @ (2 - np.square(self.nuisance).sum(axis=1))
        return np.asarray(np.sqrt((np.vecdot(centred, centred) - lost).clip(min=1e-20)))

    def score(self, models: FloatArray, tests: FloatArray) -> FloatArray:
        """(models, tests): the cosine with the nearer half of each model."""
        halves, centred = models.reshape(2 * len(models), -1), (block - self.mean for block in _blocks(tests))
        cosines = np.hstack([halves @ block.T / self.lengths(block) for block in centred])
        return np.asarray(np.maximum(cosines[::2], cosines[1::2]))


def _blocks(vectors: FloatArray) -> list[FloatArray]:
    return np.split(vectors, range(_BLOCK_ROWS, len(vectors), _BLOCK_ROWS))


def train_wccn(vectors: FloatArray, speakers: Sequence[str], rank: int) -> Wccn:
    """Shrink `rank` directions, or half of those that the data shows if that is fewer. Overwrites the vectors."""
    mean, groups = vectors.mean(axis=0, dtype=np.float64).astype(np.float32), rows_by_label(speakers).values()
    if rank > (available := min(len(vectors) - len(groups), len(mean))) // 2:
        log.warning(
            "Using WCCN rank %d instead of %d, as the data shows %d directions", available // 2, rank, available
        )
        rank = available // 2
    if not rank:
        return Wccn(mean, np.zeros((1, len(mean)), np.float32))
    values, directions = _leading_scatter(remove_label_means(vectors, groups), rank + 1)
    if values[-1] <= 1e-8 * values[0]:
        raise InputError(f"the speakers' recordings differ in no more than {rank} directions; lower --wccn-rank")
    removed = 1 - np.sqrt(values[-1] / values[:-1])
    return Wccn(mean, (np.sqrt(removed)[:, None] * directions[:-1]).astype(np.float32))
