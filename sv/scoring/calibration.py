"""Linear calibration of one system's scores, or fusion of several, by logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError


@dataclass(frozen=True)
class Calibration:
    """A weight for each system, and an offset."""

    weights: tuple[float, ...]
    offset: float

    def apply(self, scores: Sequence[FloatArray]) -> FloatArray:
        """Natural-log likelihood ratios, from one array of scores for each system."""
        if len(scores) != len(self.weights):
            raise InputError(f"the calibration was trained on {len(self.weights)} systems, not {len(scores)}")
        llrs = np.full(scores[0].shape, self.offset, np.float64)
        for weight, values in zip(self.weights, scores, strict=True):
            llrs += weight * values
        return llrs


def train_calibration(scores: Sequence[FloatArray], is_target: BoolArray) -> Calibration:
    """Minimise Cllr. A mild penalty on the weights keeps them finite when the trials have no errors.

    Args:
        scores: For each system, its score on each trial.
    """
    from sklearn.linear_model import LogisticRegression

    inputs = np.column_stack(scores).astype(np.float64)
    counts = np.array([(~is_target).sum(), is_target.sum()])
    if not counts.all():
        raise InputError("calibration needs both target and non-target trials")
    if not (inputs[is_target].mean(axis=0) > inputs[~is_target].mean(axis=0)).all():
        raise InputError("targets do not score above non-targets on average, so the scores cannot be calibrated")
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0)
    balance = (counts.min() / counts)[is_target.astype(int)]
    fit = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit((inputs - mean) / deviation, is_target, balance)
    weights = fit.coef_[0] / deviation
    return Calibration(tuple(weights.tolist()), float(fit.intercept_[0] - weights @ mean))
