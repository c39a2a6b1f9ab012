"""Keeping one short stretch of a recording from deciding a claim.

A recorded word that an enrolment and a test both contain, such as an operator's, is speech, and matches far better than
any voice does. A true speaker's evidence is spread over the recording, so it survives the loss of any short stretch.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sv.arrays import FloatArray
from sv.daily.decision import DecisionSettings
from sv.frontend.features import Listener, Span
from sv.recording import Recording
from sv.scoring.threshold import Threshold
from sv.system.extractors.base import UbmExtractor
from sv.system.part import Model, Part, Vectors

_SECONDS, _MAX_SHARE, _MAX_STRETCHES = 1.5, 1 / 3, 16
_MUST_REMAIN = 0.25  # This share of the threshold must be reached without any one stretch.


def _without_stretches(recording: Recording, front_end: Listener) -> Iterator[Span]:
    """The recording without each of some overlapping stretches of its speech, which are longer in a long recording."""
    features = recording.features(front_end)
    times = np.append(features.times[features.voiced], np.inf)
    count = len(times) - 1
    share = min(max(_SECONDS / (count * front_end.shift_seconds), 2 / _MAX_STRETCHES), _MAX_SHARE)
    for start in np.linspace(0, 1 - share, int(np.ceil(2 / share)) - 1):
        yield [(0, times[int(start * count)]), (times[int((start + share) * count)], np.inf)]


@dataclass(frozen=True)
class Claim:
    """One verification trial: a recording, with its vectors, against an enrolled speaker.

    Attributes:
        known: The speaker's Z-norm moments, if the store has them.
    """

    part: Part
    name: str
    model: Model
    recording: Recording
    vectors: Vectors
    known: Mapping[str, FloatArray] = field(default_factory=dict)

    @cached_property
    def _moments(self) -> Mapping[str, FloatArray]:
        return self.known or self.part.moments({self.name: self.model})

    def _llrs(self, tests: Vectors) -> FloatArray:
        return self.part.llrs({self.name: self.model}, tests, self._moments)

    @cached_property
    def llr(self) -> float:
        return float(self._llrs(self.vectors).item())

    def least_llr(self) -> float:
        """The lowest LLR without one stretch. Only statistics of frames, which a repeat can capture, are redone."""
        spans, computed = list(_without_stretches(self.recording, self.part.fitted[0].extractor.front_end)), {}
        for stream, whole in zip(self.part.fitted, self.vectors, strict=True):
            if not isinstance(extractor := stream.extractor, UbmExtractor):
                computed[extractor] = np.repeat(whole, len(spans), axis=0)
            elif extractor not in computed:
                computed[extractor] = extractor.vectors(self.recording, spans)
        return float(self._llrs([computed[stream.extractor] for stream in self.part.fitted]).min())


def guarded(threshold: Threshold, score: float, settings: DecisionSettings, claims: Sequence[Claim]) -> Threshold:
    """A default threshold, raised if the score that passes it rests on one stretch."""
    if settings.has_prior or score < threshold.value:
        return threshold
    loss = sum(claim.llr - claim.least_llr() for claim in claims) / len(claims)
    if (needed := loss + _MUST_REMAIN * threshold.value) <= threshold.value:
        return threshold
    return Threshold(needed, f"raised from {threshold.value:.1f}, as one short stretch gives {loss:.1f} of the LLR")
