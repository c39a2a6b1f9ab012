"""Nuisance attribute projection: remove the directions in which a speaker's own vectors differ most."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.models.eigen import leading_eigenpairs
from sv.settings import Settings, setting

log = logging.getLogger(__name__)

_BLOCK_ROWS = 512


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


def train_nap(vectors: FloatArray, speakers: Sequence[str], settings: NapSettings) -> FloatArray:
    """The leading directions of the within-speaker scatter, as orthonormal rows, (rank, dim).

    They are found among the recordings, so no supervector-square matrix is formed. Only when there are more
    recordings than dimensions, as with i-vectors, is the scatter matrix the smaller of the two, and used.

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
    residuals = remove_label_means(vectors, groups)
    values, directions = leading_eigenpairs(residuals if count <= dim else residuals.T, rank)
    if values[-1] <= 1e-6 * values[0]:
        raise InputError(f"the speakers' recordings differ in fewer than {rank} directions; lower --rank")
    if count <= dim:
        directions = directions.astype(np.float32) @ residuals
    return np.ascontiguousarray(np.linalg.qr(directions.T.astype(np.float64))[0].T, np.float32)


def project(vectors: FloatArray, nap: FloatArray) -> FloatArray:
    """x - U'U x for each row, in place."""
    if len(nap):
        for start in range(0, len(vectors), _BLOCK_ROWS):
            block = vectors[start : start + _BLOCK_ROWS]
            block -= (block @ nap.T) @ nap
    return vectors
