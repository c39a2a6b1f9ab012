"""Intervals for a system's errors, and for their differences from another's. EERs here are in percent."""

from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.evaluation.bootstrap import Bootstrap
from sv.evaluation.metrics import Detection

_LIMITS = {"eer": (0, 50), "min_cprimary": (0, 1), "min_dcf": (0, 1)}  # In the order of `Bootstrap.replicate`.


@dataclass(frozen=True)
class Estimate:
    """A value and its 95 % interval, which is NaN if there are too few speakers."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    @classmethod
    def of(cls, value: float, replicates: FloatArray, limits: tuple[float, float] = (-np.inf, np.inf)) -> "Estimate":
        """The percentile interval, widened on one side for bias.

        A best threshold flatters a sample, and flatters a resample of it about as much again.
        """
        if not len(replicates):
            return cls(value)
        low, median, high = np.percentile(replicates, [2.5, 50, 97.5])
        shift = 2 * (value - median)
        return cls(value, *np.clip([low + min(shift, 0), high + max(shift, 0)], *limits))

    @property
    def verdict(self) -> str:
        """On a claim that this difference is below zero."""
        if np.isnan(self.low):
            return "too few speakers"
        if self.high < -1e-9:
            return "held"
        return "the opposite held" if self.low > 1e-9 else "no clear difference"


class Resampled:
    """One system's `eer`, `min_cprimary` and `min_dcf`, as measured and in every draw of the speakers."""

    def __init__(self, bootstrap: Bootstrap, scores: FloatArray, detection: Detection, prior: float = 0.01) -> None:
        units = np.array([100, 1, 1])
        self._values = units * [detection.eer(), detection.min_cprimary(), detection.min_dcf(prior)]
        self._replicates = units[:, None] * bootstrap.replicate(scores, prior, detection.p_known)

    def estimates(self) -> dict[str, Estimate]:
        return dict(zip(_LIMITS, map(Estimate.of, self._values, self._replicates, _LIMITS.values()), strict=True))

    def less(self, other: "Resampled") -> dict[str, Estimate]:
        """The paired differences from a system that met the same draws."""
        paired = map(Estimate.of, self._values - other._values, self._replicates - other._replicates)
        return dict(zip(_LIMITS, paired, strict=True))
