"""The dual problem of an SVM, by sequential minimal optimisation with second-order choice of each pair.

This is the method of LIBSVM. It is written here because importing scikit-learn takes longer than enrolling a speaker.
"""

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.compiled import compiled

_LEAST_CURVATURE = 1e-12  # That of two equal vectors is zero.


@compiled
def _optimise(
    kernel: FloatArray, diagonal: FloatArray, bounds: FloatArray, tolerance: float, signed: FloatArray, gaps: FloatArray
) -> None:
    """Move weight between two multipliers at a time, until no pair's gaps differ by more than the tolerance.

    Args:
        bounds: (2, vectors): the lowest and the highest value of each signed multiplier.
        gaps: Each vector's label, 1 or -1, less its score without the bias.
    """
    lowest, highest = bounds[0], bounds[1]
    while True:
        up, top = 0, -np.inf
        for row in range(len(gaps)):
            if gaps[row] > top and signed[row] < highest[row]:
                up, top = row, gaps[row]
        down, widest, best_gain, best_curvature = 0, 0.0, 0.0, 1.0
        for row in range(len(gaps)):
            difference = top - gaps[row] if signed[row] > lowest[row] else 0.0
            if difference > 0:
                widest = max(widest, difference)
                curvature = max(diagonal[up] + diagonal[row] - 2.0 * kernel[up, row], _LEAST_CURVATURE)
                if difference * difference * best_curvature > best_gain * curvature:
                    down, best_gain, best_curvature = row, difference * difference, curvature
        if widest < tolerance:
            return
        room_up, room_down = highest[up] - signed[up], signed[down] - lowest[down]
        step = min((top - gaps[down]) / best_curvature, room_up, room_down)
        signed[up] = highest[up] if step == room_up else signed[up] + step
        signed[down] = lowest[down] if step == room_down else signed[down] - step
        rising, falling = kernel[up], kernel[down]
        for row in range(len(gaps)):
            gaps[row] -= step * (np.float64(rising[row]) - np.float64(falling[row]))


def solve_dual(kernel: FloatArray, is_positive: BoolArray, c: float, tolerance: float) -> tuple[FloatArray, float]:
    """Each vector's multiplier times its label, and the bias. Both classes must be present.

    Args:
        kernel: (vectors, vectors).
    """
    kernel, gaps = np.ascontiguousarray(kernel, np.float32), np.where(is_positive, 1.0, -1.0)
    bounds, signed = np.stack([np.minimum(c * gaps, 0), np.maximum(c * gaps, 0)]), np.zeros(len(gaps))
    _optimise(kernel, kernel.diagonal().astype(np.float64), bounds, tolerance, signed, gaps)
    can_fall, can_rise = signed > bounds[0], signed < bounds[1]
    if (on_margin := can_fall & can_rise).any():
        return signed, float(gaps[on_margin].mean())
    return signed, float(gaps[can_rise].max() + gaps[can_fall].min()) / 2
