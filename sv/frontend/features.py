"""What a front end gives: frames that know when they were spoken."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.frontend.speech import SpeechStretches

# A start and an end in seconds, or several such pairs that are heard as one, such as the turns of one voice.
Span = tuple[float, float] | Sequence[tuple[float, float]]
WHOLE: Span = (0.0, np.inf)


class Features(NamedTuple):
    """The frames of a recording.

    Attributes:
        values: (frames, dimension).
        voiced: Which frames hold speech.
        times: The middle of each frame, in seconds from the start of the recording. They ascend.
    """

    values: FloatArray
    voiced: BoolArray
    times: FloatArray

    def speech_in(self, span: Span) -> BoolArray:
        """Which frames hold speech and lie in the span."""
        inside = np.zeros(len(self.times), bool)
        for first, last in self.times.searchsorted(np.reshape(span, (-1, 2))):
            inside[first:last] = self.voiced[first:last]
        return inside


class Listener(Protocol):
    """A front end. Extractors whose front ends are equal share the features."""

    @property
    def allow_upsample(self) -> bool: ...

    @property
    def shift_seconds(self) -> float: ...

    def listen(
        self, samples: FloatArray, rate: int, select: bool = True, found: SpeechStretches | None = None
    ) -> Features:
        """The features of audio at any rate. Without `select`, any loud sound passes for speech.

        Args:
            found: What `find_speech` gives for the samples, if that is known.
        """
