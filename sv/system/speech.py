"""A recording as the extractors take it, and the settings of the tools that listen to one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from sv.arrays import BoolArray, FloatArray
from sv.errors import NoSpeechError, UnusableError
from sv.frontend.speech import SpeechStretches
from sv.io.audio import TrackSettings
from sv.settings import setting


@dataclass(frozen=True)
class AudioSettings(TrackSettings):
    min_speech: float = setting(1.0, "Refuse audio with fewer seconds of speech than this", minimum=0)


@dataclass(frozen=True)
class GenderSettings(AudioSettings):
    gender: str = setting("auto", "For a gender-dependent system; auto asks the UBMs", choices=("auto", "f", "m"))


class Listener(Protocol):
    """A front end. Extractors whose front ends are equal share the features."""

    @property
    def allow_upsample(self) -> bool: ...

    @property
    def shift_seconds(self) -> float: ...

    def listen(
        self, samples: FloatArray, rate: int, select: bool = True, found: SpeechStretches | None = None
    ) -> tuple[FloatArray, BoolArray]:
        """The features of audio at any rate, and which frames hold speech or, without `select`, any loud sound.

        Args:
            found: What `find_speech` gives for the samples, if that is known.
        """


@dataclass(frozen=True)
class Speech:
    """A recording in the system's band.

    Attributes:
        features: For each of the system's front ends, the static features and which frames hold speech.
        seconds: How much of it is speech.
        imported: Its vector in each table that a stream imports. If all streams do, it has no samples.
        stretches: Where the speech lies, if that was looked for.
    """

    samples: FloatArray
    rate: int
    features: Mapping[Listener, tuple[FloatArray, BoolArray]]
    seconds: float
    imported: Mapping[str, FloatArray] = field(default_factory=dict)
    stretches: SpeechStretches | None = None


def check_speech(seconds: float, min_speech: float) -> None:
    if not seconds:
        raise NoSpeechError("no speech")
    if seconds < min_speech:
        raise UnusableError(f"too little speech: {seconds:g} s, but --min-speech={min_speech:g}")
