"""Changing the sample rate."""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sv.arrays import FloatArray
from sv.errors import UnusableError

_ZERO_CROSSINGS = 32
_KAISER_BETA = 7.0


@lru_cache(maxsize=8)
def _phases(up: int, down: int) -> FloatArray:
    """A windowed sinc as (up, taps). Row p weighs the inputs around an output that lies p / up past the middle one."""
    half = _ZERO_CROSSINGS * max(up, down)
    taps = np.sinc(np.arange(-half, half + 1) / max(up, down)) * np.kaiser(2 * half + 1, _KAISER_BETA)
    reach = -(-half // up)
    padded = np.pad(taps * up / taps.sum(), (reach * up - half, (reach + 1) * up - half - 1))
    return np.ascontiguousarray(padded.reshape(-1, up)[::-1].T, np.float32)


def resample(samples: FloatArray, rate: int, new_rate: int) -> FloatArray:
    """Resample without delay. On the way to 8 kHz, all below 3.7 kHz is kept and its aliases are 70 dB down.

    This is scipy.signal's `resample_poly`, whose import would double the time of a verification.
    """
    if rate == new_rate or not len(samples):
        return samples
    common = math.gcd(rate, new_rate)
    up, down = new_rate // common, rate // common
    phases = _phases(up, down)
    width = phases.shape[1]
    windows = sliding_window_view(np.pad(np.asarray(samples, np.float32), width // 2), width)
    result = np.empty(-(-len(samples) * up // down), np.float32)
    for first in range(min(up, len(result))):
        start, phase = divmod(first * down, up)
        np.vecdot(windows[start::down], phases[phase], out=result[first::up])
    return result


def downsample(samples: FloatArray, rate: int, new_rate: int) -> FloatArray:
    """Resample, refusing audio that lacks part of the band that `new_rate` promises."""
    if rate < new_rate:
        raise UnusableError(f"sampled at {rate} Hz, but {new_rate} Hz or more is needed")
    return resample(samples, rate, new_rate)
