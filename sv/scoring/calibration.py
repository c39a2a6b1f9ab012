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


def _regression(inputs: FloatArray, is_target: BoolArray, balance: FloatArray) -> FloatArray:
    """The weights, none negative, and then the offset of L2-penalised logistic regression."""
    from scipy.optimize import minimize
    from scipy.special import expit

    signed = np.column_stack([inputs, np.ones(len(inputs))]) * np.where(is_target, 1, -1)[:, None]

    def loss_and_gradient(parameters: FloatArray) -> tuple[float, FloatArray]:
        margins, weights = signed @ parameters, np.append(parameters[:-1], 0)
        loss = balance @ np.logaddexp(0, -margins) + weights @ weights / 2
        return loss, weights - (balance * expit(-margins)) @ signed

    bounds = [(0, None)] * inputs.shape[1] + [(None, None)]
    fit = minimize(loss_and_gradient, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-14)
    return np.asarray(fit.x)


def train_calibration(scores: Sequence[FloatArray], is_target: BoolArray) -> Calibration:
    """Minimise Cllr. A mild penalty on the weights keeps them finite when the trials have no errors.

    No weight is negative, so a system that does not help gets a weight of 0. If none helps, every LLR is 0.

    Args:
        scores: For each system, its score on each trial.
    """
    inputs = np.column_stack(scores).astype(np.float64)
    counts = np.array([(~is_target).sum(), is_target.sum()])
    if not counts.all():
        raise InputError("calibration needs both target and non-target trials")
    helps = (inputs[is_target].mean(axis=0) > inputs[~is_target].mean(axis=0)) & (np.ptp(inputs, axis=0) > 0)
    balance, weights = (counts.min() / counts)[is_target.astype(int)], np.zeros(len(scores))
    if not helps.any():
        return Calibration(tuple(weights.tolist()), 0.0)
    mean, deviation = inputs[:, helps].mean(axis=0), inputs[:, helps].std(axis=0)
    fit = _regression((inputs[:, helps] - mean) / deviation, is_target, balance)
    weights[helps] = fit[:-1] / deviation
    return Calibration(tuple(weights.tolist()), float(fit[-1] - weights[helps] @ mean))
