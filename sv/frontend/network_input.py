"""What a pretrained speaker network hears: the filterbank features of a recording's speech."""

from dataclasses import dataclass, replace

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.frontend.fbank import FbankSettings, compute_fbank
from sv.frontend.resample import resample
from sv.frontend.speech import SpeechStretches, find_speech
from sv.frontend.vad import VadSettings

_BLOCK_SECONDS = 120  # Longer audio is resampled and analysed in blocks, to bound the memory.
# Upsampling, here or before, leaves a band empty where all that the network has learnt from had some noise.
_DITHER = 1.0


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
    ) -> tuple[FloatArray, BoolArray]:
        """The features, (frames, mel bins), and which frames hold speech: all, for no others are kept."""
        fbank, heard = self.fbank, samples
        if self.speech_only and select:
            heard = (found or find_speech(samples, rate)).cut(samples)
            if len(heard) < VadSettings().vad_min_speech * rate:
                return np.zeros((0, fbank.num_mel_bins), np.float32), np.zeros(0, bool)
        fbank = replace(fbank, dither=self.scale * _DITHER * (self.speech_only or rate < fbank.rate))
        blocks = np.array_split(heard, 1 + len(heard) // (_BLOCK_SECONDS * rate))
        feats = np.concatenate([compute_fbank(self.scale * resample(b, rate, fbank.rate), fbank) for b in blocks])
        return feats, np.ones(len(feats), bool)
