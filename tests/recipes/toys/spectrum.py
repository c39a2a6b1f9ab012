"""A toy extractor that works straight from audio."""

from dataclasses import dataclass

import numpy as np

from sv.frontend.features import Features
from sv.system.extractors.base import Extractor

_WINDOW = 64


@dataclass(frozen=True)
class Spectrogram:
    allow_upsample: bool = True
    shift_seconds: float = _WINDOW / 8000

    def listen(self, samples, rate, select=True, found=None):
        windows = samples[: len(samples) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
        values = np.log1p(np.abs(np.fft.rfft(windows * np.hanning(_WINDOW))))
        times = (np.arange(len(windows)) + 0.5) * _WINDOW / rate
        return Features(values, windows.std(axis=1) > samples.std() / 2, times)


class Spectrum(Extractor):
    description = "A toy spectrum"
    folder_name = "spectra"
    front_end = Spectrogram()

    @classmethod
    def sample_rate(cls, options):
        return 8000

    def embed(self, frames):
        return (frames.mean(axis=0) - frames.mean()).astype(np.float32)
