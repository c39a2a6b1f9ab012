"""Changing the sample rate."""

import math

import numpy as np

from sv.arrays import FloatArray
from sv.errors import UnusableError

_ZERO_CROSSINGS = 32
_KAISER_BETA = 7.0


def resample(samples: FloatArray, rate: int, new_rate: int) -> FloatArray:
    """Resample without delay. On the way to 8 kHz, all below 3.7 kHz is kept and its aliases are 70 dB down."""
    if rate == new_rate:
        return samples
    from scipy.signal import firwin, resample_poly

    steps = max(rate, new_rate) // math.gcd(rate, new_rate)
    taps = firwin(2 * _ZERO_CROSSINGS * steps + 1, 1 / steps, window=("kaiser", _KAISER_BETA))
    return np.asarray(resample_poly(samples, new_rate, rate, window=taps.astype(np.float32)), np.float32)


def downsample(samples: FloatArray, rate: int, new_rate: int) -> FloatArray:
    """Resample, refusing audio that lacks part of the band that `new_rate` promises."""
    if rate < new_rate:
        raise UnusableError(f"sampled at {rate} Hz, but {new_rate} Hz or more is needed")
    return resample(samples, rate, new_rate)
