"""Detection metrics. Rates are fractions, and a score equal to the threshold is accepted.

A score of minus infinity stands for a trial that was rejected without being scored.
"""

import math
from functools import cached_property

import numpy as np

from sv.arrays import BoolArray, FloatArray, IntArray
from sv.errors import InputError

PRIMARY_PRIORS = (0.01, 0.001)  # SRE12's operating points A1 and A2.
P_KNOWN = 0.5


def effective_prior(p_target: float, c_miss: float = 1.0, c_fa: float = 1.0) -> float:
    """The one prior that, with unit costs, gives the same normalised cost."""
    return p_target * c_miss / (p_target * c_miss + (1 - p_target) * c_fa)


def bayes_threshold(prior: float) -> float:
    return math.log((1 - prior) / prior)


def dcf(p_miss: FloatArray, p_fa: FloatArray, prior: float) -> FloatArray:
    """The detection cost, scaled so that the better of always accepting and always rejecting costs 1."""
    return (prior * p_miss + (1 - prior) * p_fa) / min(prior, 1 - prior)


def known_weight(known: int, unknown: int, p_known: float = P_KNOWN) -> float:
    """P_known for these counts of non-targets: where one class is absent, the other takes all the weight."""
    return p_known if known and unknown else float(known > 0)


def cllr(targets: FloatArray, nontargets: FloatArray) -> float:
    """The cost in bits of scores taken as natural-log likelihood ratios."""
    return float(np.logaddexp(0, -targets).mean() + np.logaddexp(0, nontargets).mean()) / (2 * math.log(2))


def _accepted(ascending: FloatArray, thresholds: FloatArray) -> IntArray:
    return len(ascending) - ascending.searchsorted(thresholds)


class Detection:
    """The errors of one system at every threshold.

    Args:
        known: For each non-target, whether its speaker is enrolled. By default none is. Only C_primary uses it.
    """

    def __init__(
        self, targets: FloatArray, nontargets: FloatArray, known: BoolArray | None = None, p_known: float = P_KNOWN
    ) -> None:
        if not len(targets) or not len(nontargets):
            raise InputError(f"metrics need both classes, not {len(targets)} targets and {len(nontargets)} nontargets")
        known = np.zeros(len(nontargets), bool) if known is None else known
        self.targets = np.sort(targets).astype(float)
        self.known, self.unknown = (nontargets[mask].astype(float, copy=False) for mask in (known, ~known))
        self.known.sort()
        self.unknown.sort()
        self.p_known = known_weight(len(self.known), len(self.unknown), p_known)
        # Raising a threshold to the next target score loses no target, so no other threshold can be the best.
        self.thresholds = np.unique(np.r_[-np.inf, self.targets, np.inf])

    @classmethod
    def of_trials(
        cls, scores: FloatArray, is_target: BoolArray, known: BoolArray | None = None, p_known: float = P_KNOWN
    ) -> "Detection":
        """From arrays with one element for each trial."""
        return cls(scores[is_target], scores[~is_target], None if known is None else known[~is_target], p_known)

    def p_miss(self, thresholds: FloatArray) -> FloatArray:
        return self.targets.searchsorted(thresholds) / len(self.targets)

    def p_fa(self, thresholds: FloatArray) -> FloatArray:
        """The false-alarm rate over all non-targets, pooled."""
        accepted = _accepted(self.known, thresholds) + _accepted(self.unknown, thresholds)
        return accepted / (len(self.known) + len(self.unknown))

    def primary_p_fa(self, thresholds: FloatArray) -> FloatArray:
        """SRE12's false-alarm rate: those of known and of unknown non-targets, weighted by P_known."""
        known, unknown = (_accepted(part, thresholds) / max(len(part), 1) for part in (self.known, self.unknown))
        return self.p_known * known + (1 - self.p_known) * unknown

    @cached_property
    def hull(self) -> tuple[FloatArray, FloatArray]:
        """P_miss and P_fa at the vertices of the ROC convex hull, from (0, 1) to (1, 0)."""
        from scipy.optimize import isotonic_regression

        p_miss, p_fa = self.p_miss(self.thresholds), self.p_fa(self.thresholds)
        mass = np.diff(p_miss - p_fa)
        steps = np.flatnonzero(mass)
        posterior = isotonic_regression(np.diff(p_miss)[steps] / mass[steps], weights=mass[steps]).x
        vertices = np.r_[steps[np.diff(posterior, prepend=-1) > 0], -1]
        return p_miss[vertices], p_fa[vertices]

    def eer(self) -> float:
        """Where the convex hull crosses P_miss = P_fa."""
        p_miss, p_fa = self.hull
        return float(np.interp(0, p_miss - p_fa, p_miss))

    def min_dcf(self, prior: float = 0.01) -> float:
        return float(dcf(*self.hull, prior).min())

    def actual_errors(self, prior: float = 0.01) -> tuple[FloatArray, FloatArray]:
        """P_miss and P_fa when the scores are taken as log likelihood ratios. The default accepts from ln 99."""
        threshold = np.array(bayes_threshold(prior))
        return self.p_miss(threshold), self.p_fa(threshold)

    def act_dcf(self, prior: float = 0.01) -> float:
        return float(dcf(*self.actual_errors(prior), prior))

    def min_cprimary(self) -> float:
        p_miss, p_fa = self.p_miss(self.thresholds), self.primary_p_fa(self.thresholds)
        return float(np.mean([dcf(p_miss, p_fa, prior).min() for prior in PRIMARY_PRIORS]))

    def act_cprimary(self) -> float:
        points = [(np.array(bayes_threshold(prior)), prior) for prior in PRIMARY_PRIORS]
        return float(np.mean([dcf(self.p_miss(at), self.primary_p_fa(at), prior) for at, prior in points]))

    def cllr(self) -> float:
        return cllr(self.targets, np.r_[self.known, self.unknown])

    def min_cllr(self) -> float:
        """Cllr after the best monotonic calibration, under which each edge of the hull is one likelihood ratio."""
        shares = np.abs(np.diff(self.hull))
        posteriors = (shares / shares.sum(axis=0))[shares > 0]
        return float(shares[shares > 0] @ np.log2(1 / posteriors)) / 2

    def scored(self) -> "Detection":
        """Without the trials that were rejected unscored, whose Cllr would be infinite."""
        parts = (self.targets, self.known, self.unknown)
        if not any(-np.inf in part[:1] for part in parts):
            return self
        targets, known, unknown = (part[part > -np.inf] for part in parts)
        return Detection(targets, np.r_[known, unknown], np.arange(len(known) + len(unknown)) < len(known))


def eer(targets: FloatArray, nontargets: FloatArray) -> float:
    """The equal error rate on the ROC convex hull, as a fraction."""
    return Detection(targets, nontargets).eer()
