"""The geometry of speaker embeddings, whose directions matter and whose lengths do not."""

from collections.abc import Sequence

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.errors import InputError
from sv.models.distances import unit_length
from sv.models.nap import rows_by_label

_BLOCK_PAIRS = 8192


def directions(vectors: FloatArray, keys: Sequence[str], table: str) -> FloatArray:
    """The rows at unit length. One that has none is named by its key."""
    if (flat := ~vectors.any(axis=1)).any():
        raise InputError(f"{table}: {keys[flat.argmax()]} has no direction, as it is all zeros or equals the mean")
    return unit_length(vectors)


def label_means(vectors: FloatArray, labels: Sequence[str]) -> FloatArray:
    """(labels in byte order, dim)."""
    return np.array(
        [vectors[rows].mean(axis=0, dtype=np.float64) for rows in rows_by_label(labels).values()], np.float32
    )


def paired_products(models: FloatArray, tests: FloatArray, rows: IntArray, columns: IntArray) -> FloatArray:
    """The product of `models[rows[i]]` and `tests[columns[i]]`, for each i."""
    runs = (slice(start, start + _BLOCK_PAIRS) for start in range(0, len(rows), _BLOCK_PAIRS))
    return np.concatenate([np.vecdot(models[rows[run]], tests[columns[run]]) for run in runs])
