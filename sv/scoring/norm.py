"""Score normalisation against impostors. A speaker is never their own impostor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError
from sv.settings import Settings, setting

METHODS = ("z", "t", "tz", "zt", "as")
_BLOCK_SCORES = 1 << 22
_MIN_DEVIATION = 1e-6


@dataclass(frozen=True)
class AdaptiveSettings(Settings):
    top: int = setting(300, "Adaptive S-norm takes this many of each side's best impostor scores", minimum=2)


@dataclass(frozen=True)
class NormSettings(AdaptiveSettings):
    method: str = setting("tz", "The letters give the order of application; as is adaptive S-norm", choices=METHODS)


@dataclass(frozen=True)
class Scores:
    """(rows, columns) of scores, and who each row and column is. Test segments are nobody: their list is empty."""

    values: FloatArray
    rows: Sequence[str]
    columns: Sequence[str] = ()

    def impostors(self) -> BoolArray:
        if not len(self.columns):
            return np.ones((len(self.rows), 1), bool)
        _, codes = np.unique([*self.rows, *self.columns], return_inverse=True)
        return np.asarray(np.not_equal.outer(codes[: len(self.rows)], codes[len(self.rows) :]))


def _moments(values: FloatArray, use: BoolArray, axis: int, top: int = 0) -> tuple[FloatArray, FloatArray]:
    """The mean and the deviation of the values in use or, with `top`, of that many of the highest."""
    if 0 < top < values.shape[axis]:
        highest = np.partition(np.where(use, values, -np.inf), -top, axis).take(range(-top, 0), axis)
        values, use = np.nan_to_num(highest, neginf=0), highest > -np.inf
    if np.broadcast_to(use, values.shape).sum(axis=axis).min() < 2:
        raise InputError("normalisation needs at least two impostors for every model; give a larger cohort")
    where = bool(use.all()) or use  # Without a mask, the sums are several times as fast.
    mean = values.mean(axis=axis, where=where, keepdims=True, dtype=np.float64)
    deviation = values.std(axis=axis, where=where, keepdims=True, dtype=np.float64, mean=mean)
    return mean, np.maximum(deviation, _MIN_DEVIATION)


def _z_moments(on_impostors: Scores, top: int = 0) -> FloatArray:
    """(models, 2): the mean and the deviation of each model's scores on impostor segments."""
    return np.hstack(_moments(on_impostors.values, on_impostors.impostors(), 1, top))


def cohort_moments(
    vectors: FloatArray, keys: Sequence[str], cohort: FloatArray, names: Sequence[str], top: int
) -> FloatArray:
    """(vectors, 2): the mean and the deviation of each one's `top` highest products with a cohort's vectors."""
    size = max(1, _BLOCK_SCORES // len(cohort))
    runs = (slice(start, start + size) for start in range(0, len(vectors), size))
    return np.vstack([_z_moments(Scores(vectors[run] @ cohort.T, keys[run], names), top) for run in runs])


def _z_norm(scores: Scores, moments: FloatArray) -> Scores:
    return Scores((scores.values - moments[:, :1]) / moments[:, 1:], scores.rows, scores.columns)


class _TNorm:
    """Standardises each segment by the scores that the cohort models give it."""

    def __init__(self, of_cohort: Scores, top: int = 0) -> None:
        self._values, self._use, self._speakers = of_cohort.values, of_cohort.impostors(), np.asarray(of_cohort.rows)
        self._top = top
        self._mean, self._deviation = _moments(self._values, self._use, 0, top)

    def __call__(self, scores: Scores) -> Scores:
        values = (scores.values - self._mean) / self._deviation
        for speaker in set(scores.rows).intersection(self._speakers.tolist()):
            others = self._speakers != speaker
            mean, deviation = _moments(self._values[others], self._use[others], 0, self._top)
            rows = np.asarray(scores.rows) == speaker
            values[rows] = (scores.values[rows] - mean) / deviation
        return Scores(values, scores.rows, scores.columns)


@dataclass(frozen=True)
class Normaliser:
    """Z, T, TZ or ZT-norm. In the last two, the second step's impostor scores go through the first step too.

    Adaptive S-norm is the mean of Z-norm and T-norm, each on only the `top` highest of its impostor scores.

    Attributes:
        cohort_on_impostors: Gives (cohort models, impostor segments), if TZ or ZT-norm comes to need them.
    """

    method: str
    cohort_on_impostors: Callable[[], Scores]
    top: int = AdaptiveSettings.top

    @cached_property
    def _impostors_t_norm(self) -> _TNorm:
        return _TNorm(self.cohort_on_impostors())

    @cached_property
    def _cohort_z_moments(self) -> FloatArray:
        return _z_moments(self.cohort_on_impostors())

    def z_moments(self, on_impostors: Scores) -> FloatArray:
        """(models, 2): all that Z-norm needs to keep of the models' scores, (models, impostor segments)."""
        if self.method == "t":
            return np.zeros((len(on_impostors.rows), 2))
        if self.method == "as":
            return _z_moments(on_impostors, self.top)
        return _z_moments(self._impostors_t_norm(on_impostors) if self.method == "tz" else on_impostors)

    def apply(self, scores: Scores, z_moments: FloatArray, of_cohort: Scores) -> Scores:
        """Normalise (models, tests), given the scores of the cohort models on the same tests."""
        if self.method == "z":
            return _z_norm(scores, z_moments)
        if self.method == "t":
            return _TNorm(of_cohort)(scores)
        if self.method == "as":
            both = _z_norm(scores, z_moments).values + _TNorm(of_cohort, self.top)(scores).values
            return Scores(both / 2, scores.rows, scores.columns)
        if self.method == "tz":
            return _z_norm(_TNorm(of_cohort)(scores), z_moments)
        return _TNorm(_z_norm(of_cohort, self._cohort_z_moments))(_z_norm(scores, z_moments))


def normalise(
    scores: Scores,
    on_impostors: Scores,
    of_cohort: Scores,
    cohort_on_impostors: Scores,
    method: str,
    top: int = AdaptiveSettings.top,
) -> Scores:
    """Apply Z, T, TZ, ZT or adaptive S-norm in one call.

    Args:
        scores: (models, tests).
        on_impostors: (models, impostor segments). Not used by T-norm.
        of_cohort: (cohort models, tests). Not used by Z-norm.
        cohort_on_impostors: (cohort models, impostor segments). Used by TZ and ZT-norm.
    """
    normaliser = Normaliser(method, lambda: cohort_on_impostors, top)
    return normaliser.apply(scores, normaliser.z_moments(on_impostors), of_cohort)
