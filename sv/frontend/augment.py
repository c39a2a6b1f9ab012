"""Noisy copies of background and enrolment speech."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np

from sv.arrays import FloatArray
from sv.errors import NoSpeechError
from sv.frontend.noise import NOISE_RATE, Noise, mixtures, random_for, speech_level
from sv.frontend.seed import seed_of
from sv.frontend.speech import SpeechStretches, find_speech

NOISE_KINDS = ("hvac", "babble")
_SNRS = 3, 18
_SNR_RETREATS = np.array([0, 6, 12, 24])  # A breathy voice can drown, and its copy would then be lost as no speech.


def copy_name(utt: str, kind: str) -> str:
    """The id of an utterance's noisy copy. Its ending is reserved, since users have ids such as `a-babble` too."""
    return f"{utt}-{kind}+copy"


def are_copies(utts: Collection[str]) -> list[bool]:
    """Which ids are those of a noisy copy of another among them."""
    copies = {copy_name(utt, kind) for utt in utts for kind in NOISE_KINDS}
    return [utt in copies for utt in utts]


def without_copies(utts: Collection[str]) -> list[str]:
    return [utt for utt, is_copy in zip(utts, are_copies(utts), strict=True) if not is_copy]


class NoisyCopy(NamedTuple):
    samples: FloatArray
    speech: SpeechStretches


class NoisyCopier:
    """Adds noise at 3 to 18 dB, or less of it where most of the speech could no longer be found.

    Args:
        noises: Recordings at `rate`, each under a name that starts with its kind.
    """

    def __init__(self, noises: Mapping[str, FloatArray], rate: int = NOISE_RATE) -> None:
        self._rate = rate
        self._noises = {
            kind: [Noise(noises[key], rate) for key in sorted(noises) if key.startswith(kind)] for kind in NOISE_KINDS
        }

    def copies(self, samples: FloatArray, found: SpeechStretches | None = None) -> Callable[[str], NoisyCopy]:
        """Study a recording once, and return what makes its copy of each kind. Raises NoSpeechError if it has none.

        A copy is the speech at its standard level in noise, and silence in place of the rest: other sounds must go
        before the noise can disguise them. The speech chooses the noise and the SNR, so the same audio gets the same
        copy under any name.

        Args:
            found: What `find_speech` gives for the samples, if that is known.
        """
        speech = found or find_speech(samples, self._rate)
        if not speech.length:
            raise NoSpeechError("no speech")
        clean, places = speech.cut(samples), speech.mask(len(samples))
        seed, level = seed_of(clean), speech_level(clean, self._rate)

        def of_kind(kind: str) -> NoisyCopy:
            key, copy = f"{kind} {seed}", np.zeros(len(samples), np.float32)
            snrs = (random_for(key, 1).uniform(*_SNRS) + _SNR_RETREATS).tolist()
            for mixture in mixtures(clean, level, self._noises[kind], snrs, key):
                copy[places] = np.rint(mixture)
                if 2 * (left := find_speech(copy, self._rate)).length > speech.length:
                    break
            return NoisyCopy(copy, left)

        return of_kind
