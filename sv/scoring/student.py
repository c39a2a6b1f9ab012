"""Student's t distribution. Importing scipy.special for it would take a third of a verification's time."""

import math


def _upper_tail(freedom: int, angle: float) -> float:
    """The probability above `sqrt(freedom) * tan(angle)`, from the finite series for whole degrees of freedom."""
    cosine, is_odd, total = math.cos(angle), freedom % 2, 0.0
    term = cosine if is_odd else 1.0
    for power in range(is_odd, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return (1 - ((angle + total) * 2 / math.pi if is_odd else total)) / 2


def upper_quantile(freedom: int, probability: float) -> float:
    """The value that is exceeded with this probability, which is at most a half."""
    low, high = 0.0, math.pi / 2
    while high - low > 1e-12:
        middle = (low + high) / 2
        low, high = (middle, high) if _upper_tail(freedom, middle) > probability else (low, middle)
    return math.sqrt(freedom) * math.tan(low)
