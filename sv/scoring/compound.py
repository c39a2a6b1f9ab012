"""The compound log likelihood ratio, whose alternative includes the other enrolled speakers (Sun et al., eq. 9)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.settings import Settings, setting


@dataclass(frozen=True)
class CompoundSettings(Settings):
    p_known: float = setting(0.5, "Prior that an impostor is another enrolled speaker", minimum=0, maximum=1)


def _log_sum_of_others(llrs: FloatArray) -> FloatArray:
    """Taking a column's best term back out of its total would leave only rounding, so that one is summed apart."""
    best = llrs.argmax(axis=0), np.arange(llrs.shape[1])
    top, rest = llrs[best], llrs.copy()
    rest[best] = -np.inf
    second = rest.max(axis=0)
    without_best = second + np.log(np.exp(rest - second).sum(axis=0))
    others: FloatArray = top + np.log1p(np.maximum(np.exp(without_best - top) - np.exp(rest - top), 0))
    others[best] = without_best
    return others


def compound_llr(llrs: FloatArray, settings: CompoundSettings, genders: Sequence[str] = ()) -> FloatArray:
    """Convert simple LLRs, (all enrolled models, tests). A model with no competitor keeps its scores.

    Args:
        genders: Each model's, if known. A model then competes only with those of its own gender.
    """
    result = llrs.astype(np.float64)
    groups = np.asarray(genders if len(genders) else [""] * len(llrs))
    with np.errstate(divide="ignore"):
        known, unknown = np.log([settings.p_known, 1 - settings.p_known])
    for group in np.unique(groups):
        own = result[groups == group]
        if len(own) > 1:
            competitors = known - np.log(len(own) - 1) + _log_sum_of_others(own)
            result[groups == group] = own - np.logaddexp(competitors, unknown)
    return result
