"""Guessing how many people some recordings hold."""

import numpy as np

from sv.arrays import FloatArray

_LEAST_LLR = 2.0  # A system that can hardly tell voices apart must not take them all for one.


def count_voices(llrs: FloatArray) -> float:
    """Roughly how many people speak, from the LLR of each recording's first half on each one's second half.

    The two halves of one recording show how one voice scores on this audio, whatever its channel adds. Half of the
    pairs of one voice reach their median, and among N voices that are heard equally often, one pair in N is of one
    voice. Another session scores lower than that, so the count errs upwards.
    """
    symmetric = (llrs + llrs.T) / 2
    excess = symmetric - symmetric.mean(axis=0) - symmetric.mean(axis=1, keepdims=True)
    is_one_voice = (excess >= np.median(np.diag(excess))) & (symmetric > _LEAST_LLR)
    pairs = is_one_voice[np.triu_indices(len(llrs), 1)]
    return float(np.clip(len(pairs) / (2 * pairs.sum() or 1), 1, len(llrs)))
