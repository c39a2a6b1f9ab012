"""Score normalisation against impostors. A speaker is never their own impostor."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError
from sv.settings import Settings, setting

_MIN_DEVIATION = 1e-6


@dataclass(frozen=True)
class NormSettings(Settings):
    method: str = setting("tz", "The letters give the order of application", choices=("z", "t", "tz", "zt"))


@dataclass(frozen=True)
class Scores:
    """(rows, columns) of scores, and who each row and column is. Test segments are nobody: their list is empty."""

    values: FloatArray
    rows: Sequence[str]
    columns: Sequence[str] = ()

    def impostors(self) -> BoolArray:
        if not len(self.columns):
            return np.ones((len(self.rows), 1), bool)
        return np.asarray(np.not_equal.outer(self.rows, self.columns))


def _moments(values: FloatArray, use: BoolArray, axis: int) -> tuple[FloatArray, FloatArray]:
    if np.broadcast_to(use, values.shape).sum(axis=axis).min() < 2:
        raise InputError("normalisation needs at least two impostors for every model; give a larger cohort")
    mean = values.mean(axis=axis, where=use, keepdims=True, dtype=np.float64)
    deviation = values.std(axis=axis, where=use, keepdims=True, dtype=np.float64, mean=mean)
    return mean, np.maximum(deviation, _MIN_DEVIATION)


def z_norm(scores: Scores, on_impostors: Scores) -> Scores:
    """Standardise each model by its own scores on impostor segments."""
    mean, deviation = _moments(on_impostors.values, on_impostors.impostors(), axis=1)
    return Scores((scores.values - mean) / deviation, scores.rows, scores.columns)


def t_norm(scores: Scores, of_cohort: Scores) -> Scores:
    """Standardise each segment by the scores that the cohort models give it."""
    use, cohort = of_cohort.impostors(), np.asarray(of_cohort.rows)
    mean, deviation = _moments(of_cohort.values, use, axis=0)
    values = (scores.values - mean) / deviation
    for row in np.flatnonzero(np.isin(scores.rows, cohort)).tolist():
        mean, deviation = _moments(of_cohort.values, use & (cohort != scores.rows[row])[:, None], axis=0)
        values[row] = (scores.values[row] - mean[0]) / deviation[0]
    return Scores(values, scores.rows, scores.columns)


def normalise(
    scores: Scores, on_impostors: Scores, of_cohort: Scores, cohort_on_impostors: Scores, method: str
) -> Scores:
    """Apply Z, T, TZ or ZT-norm. In the last two, the second step's impostor scores go through the first step too.

    Args:
        scores: (models, tests).
        on_impostors: (models, impostor segments). Not used by T-norm.
        of_cohort: (cohort models, tests). Not used by Z-norm.
        cohort_on_impostors: (cohort models, impostor segments). Used by TZ and ZT-norm.
    """
    if method == "z":
        return z_norm(scores, on_impostors)
    if method == "t":
        return t_norm(scores, of_cohort)
    if method == "tz":
        return z_norm(t_norm(scores, of_cohort), t_norm(on_impostors, cohort_on_impostors))
    return t_norm(z_norm(scores, on_impostors), z_norm(of_cohort, cohort_on_impostors))
