"""The two-stage mel-warped Wiener filter of ETSI ES 202 050, at 8 kHz.

Each stage designs a 17-tap filter for every block of 80 samples. Spectra and the fixed linear maps are computed
here for many blocks at once; whatever depends on the block before is in `wiener_loops`.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from sv.arrays import FloatArray
from sv.frontend.framing import blocks, frames_of, power_spectra

WIENER_RATE = 8000
_STEP, _FRAME, _FFT, _BINS = 80, 200, 256, 65
_LEAD = 20  # A block's analysis frame starts this many samples before it.
_REACH = 8  # Taps on each side of the centre.


@cache
def _hann(length: int) -> FloatArray:
    return (0.5 - 0.5 * np.cos(2 * np.pi * (np.arange(length) + 0.5) / length)).astype(np.float32)


@cache
def _gains_to_taps() -> FloatArray:
    """Mel smoothing to 25 bands, the mel inverse DCT and the taper as one matrix, (65 bins, taps 0..8)."""
    bins = np.arange(_BINS)
    centres = np.round(700 * np.expm1(np.linspace(0, np.log1p(4000 / 700), 25)) / 62.5)
    bands = np.stack([np.interp(bins, centres, peak) for peak in np.eye(25)], axis=1)
    bands /= bands.sum(axis=0)
    hertz = 62.5 * bins @ bands
    hertz[[0, -1]] = 0, 4000
    widths = (np.append(hertz[1:], 4000) - np.append(0, hertz[:-1])) / WIENER_RATE
    inverse_dct = widths[:, None] * np.cos(2 * np.pi * np.outer(hertz, np.arange(_REACH + 1)) / WIENER_RATE)
    return np.asarray(bands @ inverse_dct * _hann(2 * _REACH + 1)[_REACH:], np.float32)


def _spectra(signal: FloatArray, count: int) -> Iterator[tuple[slice, FloatArray]]:
    frames = frames_of(signal, first=0, length=_FRAME, shift=_STEP, count=count)
    return ((run, power_spectra(frames[run], _hann(_FRAME), _FFT)) for run in blocks(count))


def _filter(samples: FloatArray) -> FloatArray:
    from sv.frontend import wiener_loops as loops

    count = -(-len(samples) // _STEP)
    signal = np.zeros(_LEAD + (count + 4) * _STEP, np.float32)  # Each stage looks two blocks ahead.
    signal[_LEAD:][: len(samples)] = samples
    to_taps, half_way = _gains_to_taps(), np.zeros(len(signal), np.float32)

    steps = signal[_LEAD:].reshape(-1, _STEP)
    is_noise = np.empty(len(steps), bool)
    loops.find_noise(np.vecdot(steps, steps), is_noise)
    speech_sums, state = np.empty(count + 2, np.float32), loops.new_state(_BINS)
    for run, spectra in _spectra(signal, count + 2):
        gains = np.empty((len(spectra), _BINS), np.float32)
        loops.first_gains(spectra, run.start, state, is_noise, speech_sums, gains)
        loops.convolve(signal, gains @ to_taps, _LEAD + run.start * _STEP, _STEP, half_way)

    state, tracker = loops.new_state(_BINS), np.array([0.0, 0.8])
    for run, spectra in _spectra(half_way, count):
        gains = np.empty((len(spectra), _BINS), np.float32)
        loops.second_gains(spectra, run.start, state, tracker, speech_sums, gains)
        loops.convolve(half_way, gains @ to_taps, _LEAD + run.start * _STEP, _STEP, signal)

    filtered = signal[_LEAD:][: len(samples)]
    loops.remove_offset(filtered)
    return filtered


def wiener_filter(samples: FloatArray) -> FloatArray:
    """Denoise 8 kHz samples on the 16-bit scale. The result has the same length and no delay."""
    if not samples.any():
        return np.zeros(len(samples), np.float32)
    start = int((samples != 0).argmax()) // _STEP * _STEP  # The standard starts at the first block with a signal.
    return np.pad(_filter(samples[start:]), (start, 0)) if start else _filter(samples)
