"""pyannote's segmentation network, which hears silence, overlap and changes of speaker.

Its speakers hold only within one window, and it confuses voices that share a channel, so they are not used.
"""

import logging
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError
from sv.frontend.resample import resample
from sv.network.files import optional_import
from sv.network.hub import HubFile, candidates
from sv.network.probe import probe_signal
from sv.network.session import Session

log = logging.getLogger(__name__)

SEGMENTATION = HubFile(
    "onnx-community/pyannote-segmentation-3.0",
    "onnx/model.onnx",
    "733a93b6473d019a773298e08cefa686894b1854",
    "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
)
_PROBE = -3.71, -3.56, -1.34, -1.55, -2.73, -3.33, -1.17  # Its mean output for the probe signal.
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
        return cls(*np.broadcast_to(np.array([[0.5], [0], [0]], np.float32), (3, frames)))

    @property
    def is_overlap(self) -> BoolArray:
        return self.overlap > 0.4


class Segmenter:
    def __init__(self, session: Session) -> None:
        self.session = session

    def _window(self, samples: FloatArray) -> FloatArray:
        """The classes are nobody, each of three speakers, and each pair of them."""
        classes = np.exp(self.session.run(samples[None, None] / 32768)[0][0])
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


def _open() -> Segmenter:
    """The network is recognised by what it computes."""
    optional_import("onnxruntime")
    for file in candidates(SEGMENTATION):
        with suppress(InputError):
            if len((session := Session(file)).inputs) != 1:
                continue
            output = session.run(probe_signal(_RATE)[None, None] / 32768)[0]
            if output.shape[2:] == (len(_PROBE),) and np.allclose(output[0].mean(axis=0), _PROBE, atol=0.1):
                return Segmenter(session)
    raise InputError(f"the folder SV_MODELS lacks the segmentation network, {SEGMENTATION.address}")


@cache
def find_segmenter(is_required: bool) -> Segmenter | None:
    """From the hub or from SV_MODELS, once in a process."""
    try:
        return _open()
    except InputError as error:
        if is_required:
            raise
        log.warning("Overlapping speech will get one speaker: %s", error)
        return None
