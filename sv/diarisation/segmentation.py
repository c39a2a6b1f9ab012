"""pyannote's segmentation network, which hears silence, overlap and changes of speaker.

Its speakers hold only within one window, and it confuses voices that share a channel, so they are not used.
"""

from typing import NamedTuple

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.frontend.resample import resample
from sv.network.session import Session

FRAME_RATE = 100
_RATE, _WINDOW, _HOP = 16000, 1000, 500  # The last two are in our frames.
_STEP, _FIELD = 270, 991  # The samples between its own frames, and under each.
_CHANGE_REACH = 10  # Its frames on each side between which a change of speaker is sought.


class Segmentation(NamedTuple):
    """For each frame, the probability of no speaker, of two speakers, and of a change of speaker."""

    silence: FloatArray
    overlap: FloatArray
    change: FloatArray

    @classmethod
    def unknown(cls, frames: int) -> "Segmentation":
        return cls(*np.broadcast_to(np.float32([[0.5], [0], [0]]), (3, frames)))

    @property
    def is_overlap(self) -> BoolArray:
        return self.overlap > 0.5


class Segmenter:
    def __init__(self, session: Session) -> None:
        self._session = session

    def _window(self, samples: FloatArray) -> FloatArray:
        """The classes are nobody, each of three speakers, and each pair of them."""
        classes = np.exp(self._session.run(samples[None, None] / 32768)[0][0])
        own = np.arange(len(classes))
        before, after = (classes[:, 1:4].take(own + lag, 0, mode="clip") for lag in (-_CHANGE_REACH, _CHANGE_REACH))
        change = before.sum(axis=1) * after.sum(axis=1) - (before * after).sum(axis=1)
        places = ((np.arange(_WINDOW) + 0.5) * _RATE / FRAME_RATE - _FIELD / 2) / _STEP
        return np.array([np.interp(places, own, each) for each in (classes[:, 0], classes[:, 4:].sum(axis=1), change)])

    def run(self, samples: FloatArray, rate: int) -> Segmentation:
        """The mean over overlapping windows, each of which counts most in its middle."""
        count, step = len(samples) * FRAME_RATE // rate, _RATE // FRAME_RATE
        samples = resample(samples, rate, _RATE)
        samples = np.pad(samples, (0, max(0, _WINDOW * step - len(samples))))
        last, taper = max(0, count - _WINDOW), np.hanning(_WINDOW) + 0.05
        sums, weights = np.zeros((3, last + _WINDOW), np.float32), np.zeros(last + _WINDOW, np.float32)
        for start in np.linspace(0, last, 1 + -(-last // _HOP), dtype=int):
            sums[:, start : start + _WINDOW] += taper * self._window(samples[start * step :][: _WINDOW * step])
            weights[start : start + _WINDOW] += taper
        return Segmentation(*(sums / weights)[:, :count])
