"""Adding noise as FaNT does: the SNR compares the active speech level with the noise, both after G.712.

Levels are measured in the telephone band at 8 kHz, so an SNR means the same at any rate.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.errors import UnusableError
from sv.frontend.resample import resample

NOISE_RATE = 8000
_FULL_SCALE = 32768
_G712_GAIN = 0.69529625
_G712_SECTIONS = (1, 1.9714084, 1, 1, 1.5681495, 0.69044531), (1, -1.9930131, 1, 1, -1.7970440, 0.8301293)
_HANGOVER_SAMPLES, _MARGIN_DB = 1600, 15.9


def random_for(key: str, seed: int) -> "np.random.Generator":
    """A generator that depends only on a name and a seed, so not on order or on the number of jobs."""
    return np.random.default_rng([seed, *key.encode()])


def limit_peak(samples: FloatArray) -> FloatArray:
    """Scale a signal down, if it must be, to fit 16 bits without clipping."""
    excess = max(samples.max(), -samples.min()) / (_FULL_SCALE - 1)
    return np.asarray(samples / excess if excess > 1 else samples, np.float32)


def _filtered(sections: Sequence[Sequence[float]], samples: FloatArray) -> FloatArray:
    from scipy.signal import sosfilt

    return np.asarray(sosfilt(sections, samples), np.float32)


def g712(samples: FloatArray, rate: int = NOISE_RATE) -> FloatArray:
    """The telephone-band weighting of ITU-T G.712. The result is at 8 kHz."""
    return _G712_GAIN * _filtered(_G712_SECTIONS, resample(samples, rate, NOISE_RATE))


def _count_active(envelope: FloatArray, thresholds: FloatArray) -> IntArray:
    """For each threshold, a power of two: how many samples reach it, or lie within the hangover after one that does."""
    exponents = envelope.view(np.int32) >> 23  # While a float32 keeps these bits, it reaches the same thresholds.
    starts = np.flatnonzero(np.append(True, exponents[1:] != exponents[:-1]))
    ends, reached = np.append(starts[1:], len(envelope)), envelope[starts] >= thresholds[:, None]
    active_until = np.maximum.accumulate(np.where(reached, ends + _HANGOVER_SAMPLES, 0), axis=1)
    return np.asarray(np.maximum(np.minimum(active_until, ends) - starts, 0).sum(axis=1))


def energy(samples: FloatArray) -> float:
    return float(np.square(samples).sum(dtype=np.float64))


def active_level(samples: FloatArray) -> float:
    """The active speech level of ITU-T P.56 at 8 kHz, in dB re full scale. Raises UnusableError for silence."""
    decay = math.exp(-1 / (0.03 * NOISE_RATE))
    envelope = _filtered(((1 - decay, 0, 0, 1, -decay, 0),) * 2, np.abs(samples))
    thresholds = 2.0 ** np.arange(15)
    counts = _count_active(envelope, thresholds)
    levels = 10 * np.log10(energy(samples) / counts[counts > 0])
    margins = levels - 20 * np.log10(thresholds[counts > 0])
    crossed = np.flatnonzero(margins <= _MARGIN_DB)
    if not len(crossed) or crossed[0] == 0:
        raise UnusableError("no active speech to measure a level from")
    around = [crossed[0], crossed[0] - 1]
    return float(np.interp(_MARGIN_DB, margins[around], levels[around])) - 20 * math.log10(_FULL_SCALE)


def speech_level(speech: FloatArray, rate: int) -> float:
    """The active level of the weighted speech, which an SNR refers to."""
    if not speech.any():
        raise UnusableError("no active speech to measure a level from")
    return active_level(g712(speech, rate))


def _repeated(samples: FloatArray, start: int, length: int) -> FloatArray:
    stretch = samples[start : start + length]
    return stretch if len(stretch) == length else np.resize(stretch, length)


class Noise:
    """A noise recording at `rate`, weighted once however many utterances draw on it."""

    def __init__(self, samples: FloatArray, rate: int = NOISE_RATE) -> None:
        if not samples.any():
            raise UnusableError("the noise is silent")
        self.rate, self._samples = rate, samples

    @cached_property
    def _weighted(self) -> FloatArray:
        return g712(self._samples, self.rate)

    def draw(self, length: int, random: "np.random.Generator") -> FloatArray:
        """A stretch at a random offset, scaled to a weighted level of 0 dB. A short recording is repeated."""
        start = int(random.integers(max(0, len(self._samples) - length), endpoint=True))
        stretch = _repeated(self._samples, start, length)
        first, count = start * NOISE_RATE // self.rate, -(-length * NOISE_RATE // self.rate)
        weighted_energy = energy(_repeated(self._weighted, first, count))
        if not (weighted_energy and stretch.any()):
            raise UnusableError("the stretch of noise drawn for it is silent; cut the gaps out of the noise")
        return stretch * (_FULL_SCALE / math.sqrt(weighted_energy / count))


def mixtures(
    speech: FloatArray, level: float, noises: Sequence[Noise], snrs: Iterable[float], key: str, seed: int = 0
) -> Iterator[FloatArray]:
    """Speech of this `speech_level` in one of the noises, at each SNR in dB. `key` and the seed choose the stretch."""
    random = random_for(key, seed)
    noise = noises[int(random.integers(len(noises)))].draw(len(speech), random)
    for snr in snrs:
        yield limit_peak(speech + 10 ** ((level - snr) / 20) * noise)


def add_noise(speech: FloatArray, noises: Sequence[Noise], snr: float, key: str, seed: int = 0) -> FloatArray:
    """Mix one of the noises into speech of their rate at `snr` dB."""
    return next(mixtures(speech, speech_level(speech, noises[0].rate), noises, [snr], key, seed))
