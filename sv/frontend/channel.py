"""Channels: measured impulse responses, and a simulated telephone at 8 kHz."""

import math
from functools import cache

import numpy as np

from sv.arrays import FloatArray
from sv.frontend.noise import NOISE_RATE, energy, limit_peak

_TAPS = 129
_ORDER = 32


def _filtered(samples: FloatArray, taps: FloatArray, delay: int) -> FloatArray:
    """The convolution from sample `delay` on, as long as the signal."""
    from scipy.signal import oaconvolve

    return np.asarray(oaconvolve(samples, taps.astype(np.float32))[delay:][: len(samples)], np.float32)


@cache
def _telephone_taps() -> FloatArray:
    hertz = np.linspace(0, NOISE_RATE / 2, 257)
    above, below = (hertz / 300) ** _ORDER, (hertz / 3400) ** _ORDER
    gains = above / np.hypot(1, above) / np.hypot(1, below)
    return np.asarray(np.roll(np.fft.irfft(gains), _TAPS // 2)[:_TAPS] * np.hanning(_TAPS))


def telephone_channel(samples: FloatArray) -> FloatArray:
    """A Butterworth-shaped band-pass from 300 to 3400 Hz that keeps the length and the timing of the signal."""
    return limit_peak(_filtered(samples, _telephone_taps(), _TAPS // 2))


def convolve(samples: FloatArray, response: FloatArray) -> FloatArray:
    """The signal through an impulse response, at its old power and length. The response's peak counts as no delay."""
    heard = _filtered(samples, response, int(np.abs(response).argmax()))
    return limit_peak(heard * math.sqrt(energy(samples) / (energy(heard) or 1)))
