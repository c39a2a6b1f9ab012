"""A stored system, and the way from audio to its features."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sv.arrays import FloatArray
from sv.daily.manifest import NOISES, Manifest
from sv.daily.parts import Features, Part
from sv.errors import InputError, NoSpeechError, UnusableError
from sv.frontend.augment import NOISE_KINDS, NoisyCopier
from sv.frontend.extract import DenoiseSettings, FrontEnd
from sv.frontend.mfcc import MfccSettings
from sv.frontend.vad import VadSettings
from sv.io.audio import ChannelSettings, read_audio
from sv.io.objects import located
from sv.io.streams import Name
from sv.io.wav_table import read_noises
from sv.settings import setting

log = logging.getLogger(__name__)

MAX_HOURS = 6  # Enrolment takes about 1 GB for each.


@dataclass(frozen=True)
class AudioSettings(ChannelSettings):
    min_speech: float = setting(1.0, "Refuse audio with fewer seconds of speech than this", minimum=0)


@dataclass(frozen=True)
class GenderSettings(AudioSettings):
    gender: str = setting("auto", "For a gender-dependent system; auto asks the UBMs", choices=("auto", "f", "m"))


@dataclass(frozen=True)
class Speech:
    """A recording at the system's rate, its features, and how many seconds of it are speech."""

    samples: FloatArray
    features: Features
    seconds: float


def check_speech(seconds: float, min_speech: float) -> None:
    if not seconds:
        raise NoSpeechError("no speech")
    if seconds < min_speech:
        raise UnusableError(f"too little speech: {seconds:g} s, but --min-speech={min_speech:g}")


class System:
    """The folder that stage 8 leaves as `exp/system`.

    Attributes:
        id: A digest of its content.
        scores: The recipe's name for the scores that it gives: `fusion` or `svm`.
        label: `synthetic` if a demo made it; otherwise empty.
    """

    def __init__(self, folder: Name) -> None:
        self._manifest = manifest = Manifest(Path(folder))
        self.id = manifest.id
        self.scores: str = manifest.settings["scores"]
        self.label: str = manifest.settings["label"]
        self.parts = {gender: Part(manifest, gender) for gender in manifest.settings["parts"]}
        options = manifest.settings["front_end"]
        self._front_end = FrontEnd(
            MfccSettings.from_options(options), VadSettings.from_options(options), DenoiseSettings.from_options(options)
        )
        if self.label:
            log.warning("%s was trained on %s data, so its scores say nothing about real voices", folder, self.label)

    def check_owns(self, what: Path, system_id: object) -> None:
        if system_id != self.id:
            raise InputError(
                f"{what} was made with system {system_id}, but this is system {self.id}; "
                "use that system, or go back to the audio and name a new folder"
            )

    def analyse(self, samples: FloatArray, rate: int, min_speech: float) -> Speech:
        mfcc = self._front_end.mfcc
        if len(samples) > MAX_HOURS * 3600 * rate:
            raise UnusableError(f"longer than the limit of {MAX_HOURS} hours; split it")
        if rate < mfcc.rate and not mfcc.allow_upsample:
            raise UnusableError(f"sampled at {rate} Hz, but the system needs {mfcc.rate} Hz or more")
        samples = mfcc.at_rate(samples, rate)
        feats, voiced = self._front_end.extract(samples)
        seconds = int(voiced.sum()) * mfcc.window_shift / mfcc.rate
        check_speech(seconds, min_speech)
        return Speech(samples, (feats, voiced), seconds)

    def unselected_features(self, samples: FloatArray, rate: int) -> Features:
        """The features of all that is loud, speech or not, from which release 0.1 made its indexes."""
        return self._front_end.analyse(self._front_end.mfcc.at_rate(samples, rate))

    def listen(self, file: Name, settings: AudioSettings) -> Speech:
        """Read and analyse a file, whose name is never taken for a command."""
        samples, rate = read_audio(Path(file), channel=settings.channel)
        with located(file):
            return self.analyse(samples, rate, settings.min_speech)

    @cached_property
    def _copier(self) -> NoisyCopier:
        return NoisyCopier(read_noises(f"ark:{self._manifest.checked(NOISES)}"))

    def for_enrolment(self, speech: Speech) -> list[Features]:
        """The features of a recording and of its noisy copies. As in the recipe, an unusable copy is left out."""
        utterances = [speech.features]
        for kind in NOISE_KINDS if NOISES in self._manifest.files else ():
            with suppress(UnusableError):
                copy = self._copier.copy(speech.samples, kind)
                utterances.append(self.analyse(copy, self._front_end.mfcc.rate, 0).features)
        return utterances

    def part_for(self, gender: str, utterances: Sequence[Features]) -> Part:
        """The models of `gender`; with `auto`, those whose UBM fits the speech best."""
        if "all" in self.parts:
            return self.parts["all"]
        if gender == "auto":
            best = max(self.parts.values(), key=lambda part: sum(map(part.log_likelihood, utterances)))
            reason = "its UBM fits the speech best" if len(self.parts) > 1 else "the system has no other"
            log.info("Using gender %s, as %s; --gender overrides this", best.gender, reason)
            return best
        if gender not in self.parts:
            raise InputError(f"the system has no models for gender {gender}, as its run had no such trials")
        return self.parts[gender]
