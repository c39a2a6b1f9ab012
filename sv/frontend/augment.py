"""Noisy copies of background and enrolment speech."""

import zlib
from collections.abc import Mapping

import numpy as np

from sv.arrays import FloatArray
from sv.frontend.noise import Noise, add_noise, random_for

NOISE_KINDS = ("hvac", "babble")
_SNRS = 3, 18


class NoisyCopier:
    """Adds noise at 3 to 18 dB.

    Args:
        noises: Recordings at 8 kHz, each under a name that starts with its kind.
    """

    def __init__(self, noises: Mapping[str, FloatArray]) -> None:
        self._noises = {
            kind: [Noise(noises[key]) for key in sorted(noises) if key.startswith(kind)] for kind in NOISE_KINDS
        }

    def copy(self, samples: FloatArray, kind: str) -> FloatArray:
        """The samples choose the noise and the SNR, so the same audio gets the same copy under any name."""
        key = f"{kind} {zlib.crc32(np.ascontiguousarray(samples, np.float32).data)}"
        return np.rint(add_noise(samples, self._noises[kind], random_for(key, 1).uniform(*_SNRS), key))
