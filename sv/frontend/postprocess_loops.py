"""RASTA, derivatives and normalisation, frame by frame."""

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.compiled import compiled

f32 = np.float32  # A bare constant would widen a loop to float64, and halve its speed.


@compiled
def rasta(x: FloatArray, pole: float, y: FloatArray) -> None:
    for t in range(4, len(x)):
        for d in range(x.shape[1]):
            change = f32(0.2) * (x[t, d] - x[t - 4, d]) + f32(0.1) * (x[t - 1, d] - x[t - 3, d])
            y[t, d] = change + f32(pole) * y[t - 1, d]


@compiled
def differentiate(feats: FloatArray, times: IntArray, taps: FloatArray, out: FloatArray) -> None:
    """Fill `out`, (times, 1 + orders, dim), with the frames at those times and their derivatives.

    Each order's taps add up to 0, so they can be applied to differences, and a constant has no derivative at all.
    """
    reach = taps.shape[1] // 2
    for row in range(len(times)):
        own = feats[times[row]]
        for d in range(len(own)):
            out[row, 0, d] = own[d]
        for order in range(len(taps)):
            slope = out[row, 1 + order]
            for lag in range(taps.shape[1]):
                tap = taps[order, lag]
                if tap != 0 and lag != reach:
                    other = feats[min(max(times[row] + lag - reach, 0), len(feats) - 1)]
                    for d in range(len(own)):
                        slope[d] += tap * (other[d] - own[d])


@compiled
def add_moments(feats: FloatArray, sums: FloatArray, squares: FloatArray) -> None:
    """Of each column, about its first value."""
    for row in range(len(feats)):
        for d in range(len(sums)):
            value = np.float64(feats[row, d]) - feats[0, d]
            sums[d] += value
            squares[d] += value * value
