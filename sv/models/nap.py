"""Nuisance attribute projection: remove the directions in which a speaker's own vectors differ most."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.settings import Settings, setting

log = logging.getLogger(__name__)

_BLOCK_ROWS = 512
_CACHED_VALUES = 1 << 20  # A block of this size is still in the processor's cache for its second product.


@dataclass(frozen=True)
class NapSettings(Settings):
    rank: int = setting(40, "Number of nuisance directions; 0 removes nothing", minimum=0)
    shrink: bool = setting(False, "Lower the rank to half of the directions that the data shows")


def rows_by_label(labels: Sequence[str]) -> dict[str, list[int]]:
    """The positions of each label, with the labels in byte order."""
    rows: dict[str, list[int]] = {label: [] for label in sorted(set(labels))}
    for row, label in enumerate(labels):
        rows[label].append(row)
    return rows


def remove_label_means(vectors: FloatArray, groups: Iterable[list[int]]) -> FloatArray:
    """Each vector less the mean of its group of rows, in place."""
    for rows in groups:
        mean = vectors[rows].mean(axis=0, dtype=np.float64).astype(vectors.dtype)
        for row in rows:
            vectors[row] -= mean
    return vectors


def _leading_scatter(residuals: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
    """The largest eigenvalues of the scatter, from the top down, and their directions as rows."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    dim, blocks = residuals.shape[1], np.array_split(residuals, 1 + residuals.size // _CACHED_VALUES)
    if not residuals.any():  # ARPACK refuses a matrix of zeros.
        return np.zeros(count), np.zeros((count, dim))
    scatter = LinearOperator((dim, dim), lambda x: sum(block @ x @ block for block in blocks), dtype=residuals.dtype)
    values, directions = eigsh(scatter, count, v0=np.random.default_rng(0).normal(size=dim), tol=1e-6)
    return values[::-1], directions.T[::-1]


def train_nap(vectors: FloatArray, speakers: Sequence[str], settings: NapSettings) -> FloatArray:
    """The leading directions of the within-speaker scatter, as orthonormal rows, (rank, dim).

    No supervector-square matrix is formed.

    Args:
        vectors: (recordings, dim). Overwritten, as they may fill much of the memory.
    """
    groups = rows_by_label(speakers).values()
    count, dim = vectors.shape
    available = min(count - len(groups), dim - 1)
    rank = min(settings.rank, available // 2) if settings.shrink else settings.rank
    if rank > available:
        raise InputError(
            f"NAP of rank {rank} needs more data: {count} recordings of {len(groups)} speakers, "
            f"in {dim} dimensions, allow rank {available}; lower --rank"
        )
    if rank < settings.rank:
        log.warning("Using NAP rank %d instead of %d, as the data shows %d directions", rank, settings.rank, available)
    if not rank:
        return np.zeros((0, dim), np.float32)
    values, directions = _leading_scatter(remove_label_means(vectors, groups), rank)
    if values[-1] <= 1e-6 * values[0]:
        raise InputError(f"the speakers' recordings differ in fewer than {rank} directions; lower --rank")
    return np.ascontiguousarray(directions, np.float32)


def project(vectors: FloatArray, nap: FloatArray) -> FloatArray:
    """x - U'U x for each row, in place."""
    if len(nap):
        for start in range(0, len(vectors), _BLOCK_ROWS):
            block = vectors[start : start + _BLOCK_ROWS]
            block -= (block @ nap.T) @ nap
    return vectors
