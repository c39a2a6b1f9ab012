"""Noisy copies of background and enrolment speech."""

from collections.abc import Collection, Mapping

import numpy as np

from sv.arrays import FloatArray
from sv.errors import NoSpeechError
from sv.frontend.noise import NOISE_RATE, Noise, add_noise, random_for
from sv.frontend.seed import seed_of
from sv.frontend.speech import find_speech

NOISE_KINDS = ("hvac", "babble")
_SNRS = 3, 18
_SNR_RETREATS = np.array([0, 6, 12, 24])  # A breathy voice can drown, and its copy would then be lost as no speech.


def are_copies(utts: Collection[str]) -> list[bool]:
    """Which ids are those of a noisy copy of another among them: `<original>-<kind>`."""
    copies = {f"{utt}-{kind}" for utt in utts for kind in NOISE_KINDS}
    return [utt in copies for utt in utts]


def without_copies(utts: Collection[str]) -> list[str]:
    return [utt for utt, is_copy in zip(utts, are_copies(utts), strict=True) if not is_copy]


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

    def copy(self, samples: FloatArray, kind: str) -> FloatArray:
        """The speech at its standard level in noise, and silence in place of the rest.

        Other sounds must go before the noise can disguise them. The speech chooses the noise and the SNR, so the same
        audio gets the same copy under any name. Raises NoSpeechError if there is no speech.
        """
        speech = find_speech(samples, self._rate)
        if not speech.length:
            raise NoSpeechError("no speech")
        clean = speech.cut(samples)
        key = f"{kind} {seed_of(clean)}"
        copy, places = np.zeros(len(samples), np.float32), speech.mask(len(samples))
        for snr in random_for(key, 1).uniform(*_SNRS) + _SNR_RETREATS:
            copy[places] = np.rint(add_noise(clean, self._noises[kind], snr, key))
            if 2 * find_speech(copy, self._rate).length > speech.length:
                break
        return copy
