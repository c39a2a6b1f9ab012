"""Simulated linear channels at 8 kHz. Both keep the length and the timing of the signal."""

import numpy as np

from sv.arrays import FloatArray
from sv.frontend.noise import NOISE_RATE, limit_peak, random_for

_TAPS = 129
_HERTZ = np.linspace(0, NOISE_RATE / 2, 257)


def _band(low: float, high: float, order: int) -> FloatArray:
    """The gains of a Butterworth high-pass and low-pass in series."""
    above, below = (_HERTZ / low) ** order, (_HERTZ / high) ** order
    gains: FloatArray = above / np.hypot(1, above) / np.hypot(1, below)
    return gains


def _apply(samples: FloatArray, gains: FloatArray) -> FloatArray:
    taps = np.roll(np.fft.irfft(gains), _TAPS // 2)[:_TAPS] * np.hanning(_TAPS)
    return limit_peak(np.convolve(samples, taps.astype(np.float32))[_TAPS // 2 :][: len(samples)])


def random_channel(samples: FloatArray, key: str, seed: int = 0) -> FloatArray:
    """Colour a signal with a few dB of smooth ripple and random band edges, chosen by `key` and the seed."""
    random = random_for(f"channel {key}", seed)
    orders = np.arange(1, 7)
    ripple_db = np.cos(np.outer(_HERTZ / _HERTZ[-1], np.pi * orders)) @ random.normal(0, 4 / orders)
    return _apply(samples, 10 ** (ripple_db / 20) * _band(random.uniform(50, 300), random.uniform(3200, 4000), 4))


def telephone_channel(samples: FloatArray) -> FloatArray:
    """A band-pass from 300 to 3400 Hz."""
    return _apply(samples, _band(300, 3400, 32))
