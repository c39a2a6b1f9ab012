"""All of stage 1 for one utterance: finding the speech, then denoising, MFCCs and frame selection (Sun et al., 4.1)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError
from sv.frontend.background import after_background
from sv.frontend.features import Features
from sv.frontend.mfcc import MfccSettings, compute_mfcc
from sv.frontend.resample import resample
from sv.frontend.speech import SpeechStretches, find_speech
from sv.frontend.subtraction import subtracted_power
from sv.frontend.vad import VadSettings, frame_power, select_frames
from sv.frontend.wiener import WIENER_RATE, wiener_filter
from sv.settings import Settings, format_value, setting

_LEAD_SECONDS = 0.25  # So much background noise is played to the denoisers before the speech.


@dataclass(frozen=True)
class DenoiseSettings(Settings):
    wiener: bool = setting(True, "Apply the ETSI Wiener filter first; it needs --sample-frequency=8000")
    spectral_subtraction: bool = setting(True, "Choose frames after spectral subtraction, which the MFCCs never see")


@dataclass(frozen=True)
class FrontEnd:
    """Takes samples on the 16-bit scale at `mfcc.rate`. Raises UnusableError where they are too few for a frame."""

    mfcc: MfccSettings
    vad: VadSettings
    denoise: DenoiseSettings

    def __post_init__(self) -> None:
        if self.denoise.wiener and self.mfcc.rate != WIENER_RATE:
            raise InputError(
                f"the Wiener filter works at {WIENER_RATE} Hz, not {self.mfcc.rate}: "
                f"give --sample-frequency={WIENER_RATE} or --wiener=false"
            )

    def origin(self) -> dict[str, str]:
        """The options on which two sets of features must agree to be comparable."""
        return self.mfcc.origin() | {"wiener": format_value(self.denoise.wiener)}

    @property
    def allow_upsample(self) -> bool:
        return self.mfcc.allow_upsample

    @property
    def shift_seconds(self) -> float:
        return self.mfcc.window_shift / self.mfcc.rate

    def listen(
        self, samples: FloatArray, rate: int, select: bool = True, found: SpeechStretches | None = None
    ) -> Features:
        """`extract`, or without `select` `analyse`, of audio at any rate."""
        samples = resample(samples, rate, self.mfcc.rate)
        found = found if rate == self.mfcc.rate else None
        values, voiced = self.extract(samples, found) if select else self.analyse(samples)
        first = self.mfcc.window_size if self.mfcc.snip_edges else self.mfcc.window_shift
        return Features(values, voiced, first / 2 / self.mfcc.rate + np.arange(len(values)) * self.shift_seconds)

    def extract(self, samples: FloatArray, found: SpeechStretches | None = None) -> tuple[FloatArray, BoolArray]:
        """Static MFCCs of all frames, (frames, cepstra), and which of them hold speech: none, if too few do.

        Only the stretches of speech are analysed, at a standard level. Every other frame repeats the last frame of
        speech, or the first, so that no other sound reaches RASTA or a derivative.

        Args:
            found: What `find_speech` gives for the samples, if that is known.
        """
        rate, shift, count = self.mfcc.rate, self.mfcc.window_shift, self.mfcc.count_frames(len(samples))
        voiced = np.zeros(count, bool)
        # Stretches start where frames do, so the frames of the joined stretches are frames of the recording too.
        speech = (found or find_speech(samples, rate)).on_grid(shift, len(samples))
        if speech.length < max(shift, self.mfcc.window_size):
            return compute_mfcc(samples, self.mfcc), voiced
        lead = round(_LEAD_SECONDS * rate / shift)
        signal = self._filtered(after_background(speech.cut(samples), rate, lead * shift, speech.has_pause))
        feats, loud = self._features(signal, lead)
        places = np.flatnonzero(speech.mask(len(samples))[::shift])[: len(feats)]
        voiced[places] = loud
        return feats[(np.searchsorted(places, np.arange(count), "right") - 1).clip(min=0)], voiced

    def analyse(self, samples: FloatArray) -> tuple[FloatArray, BoolArray]:
        """The paper's front end alone, which takes any loud sound for speech. Scores must come from `extract`."""
        return self._features(self._filtered(samples), 0)

    def _filtered(self, samples: FloatArray) -> FloatArray:
        return wiener_filter(samples) if self.denoise.wiener else samples

    @cached_property
    def _speech_mfcc(self) -> MfccSettings:
        return replace(self.mfcc, min_duration=0)  # That limit is on the recording, and not on its speech.

    def _features(self, samples: FloatArray, lead: int) -> tuple[FloatArray, BoolArray]:
        """MFCCs, and which frames are loud enough, without the first `lead` frames."""
        mfcc = self._speech_mfcc
        feats = compute_mfcc(samples[lead * mfcc.window_shift :], mfcc)
        frames, shift_seconds = mfcc.frames(samples), mfcc.window_shift / mfcc.rate
        subtract = self.denoise.spectral_subtraction
        powers = subtracted_power(frames, mfcc.rate, shift_seconds) if subtract else frame_power(frames)
        return feats, select_frames(powers[lead:], shift_seconds, self.vad)
