"""Adding noise as FaNT does: the SNR compares the active speech level with the noise, both after G.712.

Levels are measured in the telephone band at 8 kHz, so an SNR means the same at any rate.
"""

import math
from collections.abc import Sequence

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.errors import UnusableError
from sv.frontend.resample import resample

NOISE_RATE = 8000
_FULL_SCALE = 32768
_G712_GAIN = 0.69529625
_G712_SECTIONS = [[1, 1.9714084, 1, 1, 1.5681495, 0.69044531], [1, -1.9930131, 1, 1, -1.7970440, 0.8301293]]
_HANGOVER_SAMPLES, _MARGIN_DB = 1600, 15.9


def random_for(key: str, seed: int) -> "np.random.Generator":
    """A generator that depends only on a name and a seed, so not on order or on the number of jobs."""
    return np.random.default_rng([seed, *key.encode()])


def limit_peak(samples: FloatArray) -> FloatArray:
    """Scale a signal down, if it must be, to fit 16 bits without clipping."""
    return np.asarray(samples / max(1, np.abs(samples).max() / (_FULL_SCALE - 1)), np.float32)


def _recursive_filter(sections: Sequence[Sequence[float]], samples: FloatArray) -> FloatArray:
    from scipy.signal import sosfilt

    return np.asarray(sosfilt(np.array(sections, np.float32), np.asarray(samples, np.float32)))


def g712(samples: FloatArray, rate: int = NOISE_RATE) -> FloatArray:
    """The telephone-band weighting of ITU-T G.712. The result is at 8 kHz."""
    return _G712_GAIN * _recursive_filter(_G712_SECTIONS, resample(samples, rate, NOISE_RATE))


def _count_active(above: BoolArray) -> int:
    """How many samples are above a threshold, or within the hangover after one that is."""
    edges = np.flatnonzero(np.diff(above, prepend=False, append=False))
    gaps = np.append(edges[2::2], len(above)) - edges[1::2]
    return int(np.count_nonzero(above) + np.minimum(gaps, _HANGOVER_SAMPLES).sum())


def _energy(samples: FloatArray) -> float:
    return float(np.square(samples).sum(dtype=np.float64))


def active_level(samples: FloatArray) -> float:
    """The active speech level of ITU-T P.56 at 8 kHz, in dB re full scale. Raises UnusableError for silence."""
    decay = math.exp(-1 / (0.03 * NOISE_RATE))
    envelope = _recursive_filter([[1 - decay, 0, 0, 1, -decay, 0]] * 2, np.abs(samples))
    thresholds = 2.0 ** np.arange(15)
    counts = np.array([_count_active(envelope >= threshold) for threshold in thresholds.tolist()])
    levels = 10 * np.log10(_energy(samples) / counts[counts > 0])
    margins = levels - 20 * np.log10(thresholds[counts > 0])
    crossed = np.flatnonzero(margins <= _MARGIN_DB)
    if not len(crossed) or crossed[0] == 0:
        raise UnusableError("no active speech to measure a level from")
    around = [crossed[0], crossed[0] - 1]
    return float(np.interp(_MARGIN_DB, margins[around], levels[around])) - 20 * math.log10(_FULL_SCALE)


class Noise:
    """A noise recording at `rate`, weighted once however many utterances draw on it."""

    def __init__(self, samples: FloatArray, rate: int = NOISE_RATE) -> None:
        if not samples.any():
            raise UnusableError("the noise is silent")
        self.rate, self._samples, self._weighted = rate, samples, g712(samples, rate)

    def draw(self, length: int, random: "np.random.Generator") -> FloatArray:
        """A stretch at a random offset, scaled to a weighted level of 0 dB. A short recording is repeated."""
        start = random.integers(max(0, len(self._samples) - length), endpoint=True)
        stretch = np.resize(self._samples[start : start + length], length)
        first, count = start * NOISE_RATE // self.rate, -(-length * NOISE_RATE // self.rate)
        weighted = np.resize(self._weighted[first : first + count], count)
        if not (stretch.any() and _energy(weighted)):
            raise UnusableError("the stretch of noise drawn for it is silent; cut the gaps out of the noise")
        return stretch * (_FULL_SCALE / math.sqrt(_energy(weighted) / count))


def add_noise(speech: FloatArray, noises: Sequence[Noise], snr: float, key: str, seed: int = 0) -> FloatArray:
    """Mix one of the noises into speech of their rate at `snr` dB. `key` and the seed choose it and its offset."""
    if not speech.any():
        raise UnusableError("no active speech to measure a level from")
    random = random_for(key, seed)
    noise = noises[int(random.integers(len(noises)))]
    gain = 10 ** ((active_level(g712(speech, noise.rate)) - snr) / 20)
    return limit_peak(speech + gain * noise.draw(len(speech), random))
