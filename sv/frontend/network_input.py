"""What a pretrained speaker network hears: the filterbank features of a recording's speech."""

from dataclasses import dataclass, replace

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.frontend.band import TELEPHONE_RATE
from sv.frontend.fbank import FbankSettings, compute_fbank
from sv.frontend.features import Features
from sv.frontend.resample import resample
from sv.frontend.speech import SpeechStretches, find_speech
from sv.frontend.vad import VadSettings

_BLOCK_SECONDS = 120  # Longer audio is resampled and analysed in blocks, to bound the memory.
# Upsampling, here or before, leaves a band empty where all that the network has learnt from had some noise.
_DITHER = 1.0
_DITHER_SPREAD = 0.5  # The standard deviation of an upper mel bin that holds only noise. With speech it is about 3.


@dataclass(frozen=True)
class NetworkInput:
    """A front end for one network.

    Attributes:
        scale: What the network's makers multiply 16-bit samples by.
        speech_only: Keep only the speech, at a standard level.
    """

    fbank: FbankSettings
    scale: float
    speech_only: bool
    allow_upsample: bool = True

    @property
    def shift_seconds(self) -> float:
        return self.fbank.window_shift / self.fbank.rate

    def listen(
        self, samples: FloatArray, rate: int, select: bool = True, found: SpeechStretches | None = None
    ) -> Features:
        """The frames of speech, (frames, mel bins). No others are kept."""
        fbank, heard, bounds = self.fbank, samples, np.array([[0, len(samples)]])
        if self.speech_only and select:
            found = found or find_speech(samples, rate)
            heard, bounds = found.cut(samples), found.bounds
            if len(heard) < VadSettings().vad_min_speech * rate:
                return Features(np.zeros((0, fbank.num_mel_bins), np.float32), np.zeros(0, bool), np.zeros(0))
        fbank = replace(fbank, dither=self.scale * _DITHER * (self.speech_only or rate < fbank.rate))
        values, middles, start = [], [], fbank.window_size / 2 / fbank.rate * rate
        for block in np.array_split(heard, 1 + len(heard) // (_BLOCK_SECONDS * rate)):
            values.append(compute_fbank(self.scale * resample(block, rate, fbank.rate), fbank))
            middles.append(start + np.arange(len(values[-1])) * self.shift_seconds * rate)
            start += len(block)
        times = _before_joining(np.concatenate(middles), bounds) / rate
        return Features(np.concatenate(values), np.ones(len(times), bool), times)

    def narrowed(self, feats: FloatArray) -> FloatArray | None:
        """The features as they would be with only dither above the telephone band, or None if they are so already."""
        low, limit, high = np.log1p(np.array([self.fbank.low_freq, TELEPHONE_RATE / 2, self.fbank.rate / 2]) / 700)
        upper = np.linspace(low, high, feats.shape[1] + 2)[1:-1] > limit  # The filters' centres, on the mel scale.
        if not upper.any() or feats[:, upper].mean(axis=1).std() < _DITHER_SPREAD:
            return None
        narrow = feats.copy()
        narrow[:, upper] = np.random.RandomState(0).normal(0, _DITHER_SPREAD, (len(feats), upper.sum()))
        return narrow


def _before_joining(places: FloatArray, bounds: IntArray) -> FloatArray:
    """Where places in some stretches, laid end to end, lie in the recording. All are counted in samples."""
    ends = np.cumsum(np.diff(bounds).ravel())
    stretches = ends.searchsorted(places, "right").clip(max=len(ends) - 1)
    return np.asarray(places + (bounds[:, 1] - ends)[stretches])
