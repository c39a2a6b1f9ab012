"""Channels: measured impulse responses, and a simulated telephone at 8 kHz."""

import math
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sv.arrays import FloatArray
from sv.frontend.noise import NOISE_RATE, energy, limit_peak

_TAPS = 129
_ORDER = 32
_BATCH_SAMPLES = 1 << 16


def _filtered(samples: FloatArray, taps: FloatArray, delay: int) -> FloatArray:
    """The convolution from sample `delay` on, as long as the signal, by overlap-save."""
    overlap = len(taps) - 1
    size = 1 << min(8 * len(taps), len(samples) + overlap).bit_length()
    count = -(-len(samples) // (size - overlap))
    padded = np.zeros(count * (size - overlap) + 2 * overlap, np.float32)
    padded[overlap:][: len(samples)] = samples
    frames = sliding_window_view(padded[delay:], size)[:: size - overlap][:count]
    spectrum, result = np.fft.rfft(taps, size).astype(np.complex64), np.empty((count, size - overlap), np.float32)
    for first in range(0, count, step := 1 + _BATCH_SAMPLES // size):
        # With this scaling, NumPy does not turn to float64.
        spectra = np.fft.rfft(frames[first : first + step], norm="ortho") * spectrum
        result[first : first + step] = np.fft.irfft(spectra, norm="ortho")[:, overlap:]
    return result.ravel()[: len(samples)]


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
