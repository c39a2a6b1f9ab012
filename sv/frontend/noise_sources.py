"""Synthetic noise, for use where no recordings are given: ventilation and babble."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.frontend.noise import NOISE_RATE, limit_peak, random_for

_RMS = 2000
_STRIPES = 8


def _unit(samples: FloatArray) -> FloatArray:
    scaled: FloatArray = samples / np.sqrt(np.square(samples).mean(dtype=np.float64))
    return scaled


@dataclass(frozen=True)
class Hvac:
    """One imagined ventilation unit: a humming motor, and the rush of air through a resonant duct."""

    hum_hertz: float
    hum_db: float  # Relative to the air.
    corner_hertz: float  # Above this, the spectrum of the air falls.
    slope_db: float  # By so much an octave.
    duct_hertz: float

    @classmethod
    def draw(cls, use: Literal["train", "test"], seed: int) -> "Hvac":
        """Each setting's range is cut into stripes. Training takes the even ones and testing the odd ones."""
        random = random_for(f"hvac {use}", seed)
        low, high = np.array([(40, 130), (-15, 3), (80, 500), (3, 10), (200, 2000)]).T
        stripes = 2 * random.integers(_STRIPES // 2, size=len(low)) + ("train", "test").index(use)
        return cls(*(low + (high - low) * (stripes + random.random(len(low))) / _STRIPES).tolist())

    def generate(self, length: int, rate: int = NOISE_RATE) -> FloatArray:
        """So many samples of its sound, the same for the same settings."""
        random = random_for(repr(self), 0)
        hertz, seconds = np.fft.rfftfreq(length, 1 / rate), np.arange(length) / rate
        shape_db = 8 / (1 + (8 * (hertz / self.duct_hertz - 1)) ** 2)
        shape_db -= self.slope_db / 2 * np.log2(1 + (hertz / self.corner_hertz) ** 2)
        air = np.fft.irfft(np.fft.rfft(random.standard_normal(length)) * 10 ** (shape_db / 20), length)
        air *= 1 + 0.1 * np.sin(2 * np.pi * random.uniform(0.1, 1) * seconds)
        hum = np.zeros(length)
        for harmonic in range(1, 13):
            cycles = harmonic * self.hum_hertz * seconds + random.random()
            hum += random.uniform(0.2, 1) / harmonic * np.sin(2 * np.pi * cycles)
        return limit_peak(_RMS * _unit(_unit(air) + 10 ** (self.hum_db / 20) * _unit(hum)))


def babble(utterances: Sequence[FloatArray], length: int, seed: int, talkers: int = 8) -> FloatArray:
    """Several talkers at once and equally loud, each a run of utterances drawn from those given, at their rate."""
    audible = [utterance for utterance in utterances if utterance.any()]
    if not audible:
        raise InputError("babble needs at least one utterance that is not silent")
    random, mixture = random_for("babble", seed), np.zeros(length)
    for _ in range(talkers):
        filled = 0
        while filled < length:
            utterance = _unit(audible[random.integers(len(audible))])
            piece = np.roll(utterance, random.integers(len(utterance)))[: length - filled]
            mixture[filled : filled + len(piece)] += piece
            filled += len(piece)
    return limit_peak(_RMS / np.sqrt(talkers) * mixture)
