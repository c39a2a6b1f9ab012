"""The four metrics between speaker characterisation vectors (Yang et al.)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.settings import Settings, setting


def rank_vectors(scv: FloatArray) -> FloatArray:
    """Replace each anchor score by its rank, 1 for the highest (eqs. 6 and 7). Ties go in anchor order.

    Args:
        scv: Speaker characterisation vectors, (utterances, anchors).
    """
    return np.argsort(np.argsort(-scv, axis=1, kind="stable"), axis=1) + 1.0


def unit_length(vectors: FloatArray) -> FloatArray:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not lengths.all():
        raise InputError("a vector is all zeros, or constant for the correlation metric, so it has no direction")
    return np.asarray(vectors / lengths)


def euclidean(x: FloatArray, y: FloatArray) -> FloatArray:
    """Eq. 3, for each row of x against each row of y."""
    return np.asarray(np.sqrt(np.maximum((x**2).sum(axis=1)[:, None] + (y**2).sum(axis=1) - 2 * x @ y.T, 0)))


def angular(x: FloatArray, y: FloatArray) -> FloatArray:
    """Eq. 4."""
    return np.asarray(np.arccos(np.clip(unit_length(x) @ unit_length(y).T, -1, 1)))


def correlation(x: FloatArray, y: FloatArray) -> FloatArray:
    """Eq. 5."""
    x, y = (unit_length(v - v.mean(axis=1, keepdims=True)) for v in (x, y))
    return 1 - x @ y.T


def rank(x: FloatArray, y: FloatArray) -> FloatArray:
    """Eq. 8."""
    return euclidean(rank_vectors(x), rank_vectors(y))


METRICS: dict[str, Callable[[FloatArray, FloatArray], FloatArray]] = {
    metric.__name__: metric for metric in (euclidean, angular, correlation, rank)
}


@dataclass(frozen=True)
class MetricSettings(Settings):
    metric: str = setting("rank", "Distance between two vectors", choices=list(METRICS))


def anchor_scores(enrolled: FloatArray, tests: FloatArray, metric: str) -> FloatArray:
    """(models, tests): the distance negated, so that higher means more alike."""
    return -METRICS[metric](enrolled.astype(np.float64), tests.astype(np.float64))
