"""All of stage 1 for one utterance: denoising, MFCCs and frame selection (Sun, Lee and Ma, section 4.1)."""

from dataclasses import dataclass

from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError
from sv.frontend.mfcc import MfccSettings, compute_mfcc
from sv.frontend.subtraction import subtracted_power
from sv.frontend.vad import VadSettings, frame_power, select_frames
from sv.frontend.wiener import WIENER_RATE, wiener_filter
from sv.settings import Settings, format_value, setting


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

    def extract(self, samples: FloatArray) -> tuple[FloatArray, BoolArray]:
        """Static MFCCs of all frames, (frames, cepstra), and which of them hold speech: none, if too few do."""
        samples = self._filtered(samples)
        return compute_mfcc(samples, self.mfcc), self._select(samples)

    def voiced(self, samples: FloatArray) -> BoolArray:
        """The decisions of `extract` alone."""
        return self._select(self._filtered(samples))

    def _filtered(self, samples: FloatArray) -> FloatArray:
        self.mfcc.count_frames(len(samples))
        return wiener_filter(samples) if self.denoise.wiener else samples

    def _select(self, samples: FloatArray) -> BoolArray:
        frames, shift_seconds = self.mfcc.frames(samples), self.mfcc.window_shift / self.mfcc.rate
        if self.denoise.spectral_subtraction:
            return select_frames(subtracted_power(frames, self.mfcc.rate, shift_seconds), shift_seconds, self.vad)
        return select_frames(frame_power(frames), shift_seconds, self.vad)
