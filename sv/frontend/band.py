"""The band of frequencies that a system was trained on, named by the sample rate that holds it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.errors import UnusableError
from sv.frontend.resample import resample
from sv.settings import Settings, setting

TELEPHONE_RATE = 8000
_EMPTY_SHARE = 1e-5  # Real wideband speech has a far larger share of its power above 4.5 kHz.


@dataclass(frozen=True)
class BandSettings(Settings):
    band: int = setting(0, "Bring the audio to this sample rate first, to keep only that band; 0 does not", minimum=0)


def to_band(samples: FloatArray, rate: int, band: int, allow_upsample: bool = False) -> FloatArray:
    """The samples at the rate `band`. Audio that lacks part of the band is unusable, unless that is allowed."""
    if rate < band and not allow_upsample:
        raise UnusableError(f"sampled at {rate} Hz, but the system needs {band} Hz or more")
    return resample(samples, rate, band)


def _is_upsampled_telephone_speech(samples: FloatArray, rate: int) -> bool:
    power = np.abs(np.fft.rfft((samples - samples.mean()) * np.hanning(len(samples)))) ** 2
    return bool(power[np.fft.rfftfreq(len(samples), 1 / rate) > 4500].sum() < _EMPTY_SHARE * power.sum())


def common_band(recordings: Iterable[tuple[FloatArray, int]], highest: int) -> int:
    """The widest band up to `highest` that all these recordings fill. None is narrower than a telephone's."""
    rates, upsampled = [highest], []
    for samples, rate in recordings:
        if rate >= TELEPHONE_RATE:
            rates.append(rate)
            upsampled.append(_is_upsampled_telephone_speech(samples[: 10 * rate], rate))
    return min(TELEPHONE_RATE, highest) if 2 * sum(upsampled) > len(upsampled) else min(rates)
