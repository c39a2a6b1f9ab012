"""The step-by-step parts of `sv.frontend.voicing`."""

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.compiled import compiled

f32 = np.float32  # A bare constant would widen a loop to float64, and halve its speed.


@compiled
def comb_depths(passing: FloatArray, combs: FloatArray, best: IntArray, depths: FloatArray) -> None:
    """Multiply each step's spectrum by the combs of its best pitch."""
    for step in range(len(best)):
        for comb in range(combs.shape[1]):
            total = f32(0)
            for b in range(combs.shape[2]):
                total += combs[best[step], comb, b] * passing[step, b]
            depths[comb, step] = total


@compiled
def note_highest(cosines: FloatArray, first: int, reach: int, highest: IntArray) -> None:
    """Raise both steps of each pair to their cosine, if they lie from 2 to `reach` apart.

    Args:
        cosines: Of the steps from `first` on with those from 2 later on. Positive floats compare as their bits do.
        highest: For every step. Both are given as bits.
    """
    for row in range(len(cosines)):
        later, others = cosines[row, row:], highest[first + row + 2 :]
        top = highest[first + row]
        for lag in range(reach - 1):
            top, others[lag] = max(top, later[lag]), max(others[lag], later[lag])
        highest[first + row] = top
