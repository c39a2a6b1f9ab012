"""Channels: measured impulse responses, and a simulated telephone at 8 kHz."""

import numpy as np

from sv.arrays import FloatArray
from sv.frontend.noise import NOISE_RATE, limit_peak

_TAPS = 129
_ORDER = 32


def telephone_channel(samples: FloatArray) -> FloatArray:
    """A Butterworth-shaped band-pass from 300 to 3400 Hz that keeps the length and the timing of the signal."""
    hertz = np.linspace(0, NOISE_RATE / 2, 257)
    above, below = (hertz / 300) ** _ORDER, (hertz / 3400) ** _ORDER
    gains = above / np.hypot(1, above) / np.hypot(1, below)
    taps = np.roll(np.fft.irfft(gains), _TAPS // 2)[:_TAPS] * np.hanning(_TAPS)
    return limit_peak(np.convolve(samples, taps.astype(np.float32))[_TAPS // 2 :][: len(samples)])


def convolve(samples: FloatArray, response: FloatArray) -> FloatArray:
    """The signal through an impulse response, at its old power and length. The response's peak counts as no delay."""
    from scipy.signal import oaconvolve

    heard = oaconvolve(samples.astype(float), response)[np.abs(response).argmax() :][: len(samples)]
    return limit_peak(heard * np.linalg.norm(samples) / (np.linalg.norm(heard) or 1))
