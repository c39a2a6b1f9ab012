"""A recording: samples from a file, a command, bytes or an array, and where in time its speech lies."""

import io
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

from sv.arrays import FloatArray
from sv.errors import InputError, NoSpeechError, UnusableError
from sv.frontend.features import Features, Listener
from sv.frontend.speech import SpeechStretches, find_speech
from sv.io.audio import TrackSettings, buffered, decode_channel, read_audio
from sv.io.kaldi.objects import located
from sv.settings import setting


@dataclass(frozen=True)
class AudioSettings(TrackSettings):
    min_speech: float = setting(1.0, "Refuse audio with fewer seconds of speech than this", minimum=0)


@dataclass(frozen=True)
class GenderSettings(AudioSettings):
    gender: str = setting("auto", "For a gender-dependent system; auto asks the UBMs", choices=("auto", "f", "m"))


def _as_wav(samples: NDArray[Any], rate: int) -> bytes:
    """An array as a file, which then meets the checks of any other."""
    import soundfile

    subtypes, file = {"int16": "PCM_16", "int32": "PCM_32", "float32": "FLOAT", "float64": "FLOAT"}, io.BytesIO()
    if not samples.size:
        raise UnusableError("the audio has no samples")
    try:
        soundfile.write(file, samples, rate, subtypes[samples.dtype.name], format="W64")
    except (KeyError, IndexError, OverflowError, ValueError, soundfile.SoundFileError):
        raise InputError(
            f"samples are (frames,) or (frames, channels) of {', '.join(subtypes)}, with their rate in Hz, "
            f"but these are {samples.shape} of {samples.dtype} at {rate}"
        ) from None
    return file.getvalue()


class Recording:
    """One channel of audio. Its speech is found once, and so are its features under each front end.

    Args:
        samples: Float32, on the 16-bit scale.
        name: What messages call it.
        speech: Where its speech lies, if that is known.
        speech_only: If false, every loud sound counts as speech, as it did for the indexes of release 0.1.
    """

    def __init__(
        self,
        samples: FloatArray,
        rate: int,
        name: str = "the audio",
        speech: SpeechStretches | None = None,
        speech_only: bool = True,
    ) -> None:
        self.samples, self.rate, self.name = samples, rate, name
        self._speech, self._speech_only = speech, speech_only
        self._features: dict[Listener, Features] = {}

    @classmethod
    def read(cls, audio: "Audio", settings: TrackSettings = TrackSettings()) -> "Recording":
        """From a path, which is never taken for a command, from a file's content, or from samples and their rate."""
        name = "the audio"
        match audio:
            case Recording():
                return audio
            case str() | os.PathLike():
                path = Path(audio)
                return cls(*read_audio(path, channel=settings.channel, track=settings.track), os.fspath(audio))
            case (samples, int() | np.integer() as rate) if isinstance(samples, np.ndarray):
                content: IO[bytes] = io.BytesIO(_as_wav(samples, int(rate)))
            case bytes() | bytearray() | memoryview():
                content = io.BytesIO(audio)
            case io.IOBase() if not isinstance(audio, io.TextIOBase):
                with located(name := str(getattr(audio, "name", name))):
                    content = buffered(cast(IO[bytes], audio))
            case _:
                raise InputError(f"audio is a path, bytes, a binary file or (samples, rate), not {audio!r:.80}")
        with located(name):
            return cls(*decode_channel(content, settings.channel, track=settings.track), name)

    @classmethod
    def from_wav_scp(cls, value: str, channel: int = -1) -> "Recording":
        """From what a wav.scp may hold: a path, a command that ends in `|`, or `archive:offset`."""
        return cls(*read_audio(value, channel=channel), value)

    def joined(self, turns: Iterable[tuple[float, float]]) -> "Recording":
        """Some stretches of it, end to end. Each is a start and an end in seconds."""
        pieces = (self.samples[round(start * self.rate) : round(end * self.rate)] for start, end in turns)
        return Recording(np.concatenate([self.samples[:0], *pieces]), self.rate, self.name)

    @property
    def speech(self) -> SpeechStretches:
        if self._speech is None:
            self._speech = find_speech(self.samples, self.rate)
        return self._speech

    def features(self, front_end: Listener) -> Features:
        if front_end not in self._features:
            found = self.speech if self._speech_only else None
            self._features[front_end] = front_end.listen(self.samples, self.rate, self._speech_only, found)
        return self._features[front_end]


# Samples are as `soundfile.read` gives them: (frames,) or (frames, channels), floats from -1 to 1 or integers.
Audio = str | os.PathLike[str] | bytes | IO[bytes] | tuple[NDArray[Any], int] | Recording


def as_list(audio: Audio | Iterable[Audio]) -> list[Audio]:
    """Several recordings, from one or from several."""
    is_array = isinstance(audio, tuple) and len(audio) == 2 and isinstance(audio[0], np.ndarray)
    is_one = is_array or isinstance(audio, str | bytes | bytearray | memoryview | io.IOBase | np.ndarray)
    return [cast(Audio, audio)] if is_one or not isinstance(audio, Iterable) else list(cast(Iterable[Audio], audio))


def check_speech(seconds: float, min_speech: float) -> None:
    if not seconds:
        raise NoSpeechError("no speech")
    if seconds < min_speech:
        raise UnusableError(f"too little speech: {seconds:g} s, but --min-speech={min_speech:g}")
