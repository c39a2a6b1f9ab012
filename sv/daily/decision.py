"""The threshold of a decision: the one that the user gave, or else the default, from the evidence at hand."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from sv.arrays import FloatArray
from sv.daily.sampling import middle_of
from sv.errors import InputError
from sv.evaluation.metrics import bayes_threshold
from sv.recording import AudioSettings, Recording
from sv.scoring.likeness import Conditions, Voice, is_gated, likeness
from sv.scoring.threshold import LEAST, LEAST_WITH_NETWORK, Threshold, claim_threshold, speaker_threshold
from sv.settings import format_value, setting
from sv.system.part import FORMER, Model, Part, Vectors

_NO_PRIOR, _LEAST_PRIOR = -1.0, 1e-9
_STRETCHES, _LEAST_STRETCH_SECONDS = 3, 1.0


@dataclass(frozen=True)
class DecisionSettings(AudioSettings):
    p_target: float = setting(
        _NO_PRIOR, "Prior of a given speaker: accept from an LLR of log((1 - P) / P); -1 gives the default decision"
    )
    threshold: float | str = setting("", "LLR: accept from this, and reject below it")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.p_target != _NO_PRIOR and not _LEAST_PRIOR <= self.p_target <= 1 - _LEAST_PRIOR:
            raise InputError(f"--p-target must lie between 0 and 1, not '{format_value(self.p_target)}'")
        if self.p_target != _NO_PRIOR and self.threshold != "":
            raise InputError("give --p-target or --threshold, not both")
        try:
            is_number = math.isfinite(float(self.threshold or 0))
        except ValueError:
            is_number = False
        if not is_number:
            raise InputError(f"--threshold must be a number, not '{self.threshold}'")

    def given(self, candidates: int = 0) -> Threshold | None:
        """The threshold that these settings fix, if any. In identification, `candidates` speakers compete."""
        if self.threshold != "":
            return Threshold(float(self.threshold), f"--threshold={float(self.threshold):g} was given")
        if self.p_target == _NO_PRIOR:
            return None
        reason = f"--p-target={self.p_target:g} was given"
        if candidates and self.p_target > 0.5 / candidates:
            return Threshold(bayes_threshold(0.5 / candidates), f"{reason}, but a stranger keeps half of the prior")
        return Threshold(bayes_threshold(self.p_target), reason)


@dataclass(frozen=True)
class IdentifySettings(DecisionSettings):
    closed_set: bool = setting(False, "The speaker is known to be enrolled, so always name the best candidate")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.closed_set and super().given():
            raise InputError("--closed-set needs no threshold, so give neither --p-target nor --threshold with it")

    def given(self, candidates: int = 0) -> Threshold | None:
        return Threshold(-math.inf, "--closed-set was given") if self.closed_set else super().given(candidates)


def stretch_vectors(part: Part, recording: Recording) -> Vectors:
    """The vectors of the thirds of a recording's speech. A short one has halves, and a very short one no stretches."""
    front_end = part.fitted[0].extractor.front_end
    features = recording.features(front_end)
    times = features.times[features.voiced]
    count = min(_STRETCHES, int(len(times) * front_end.shift_seconds / _LEAST_STRETCH_SECONDS))
    if count < 2:
        return []
    cuts = np.quantile(times, np.arange(1, count) / count).tolist()
    stretches = pairwise([0, *cuts, math.inf])
    return part.vectors([recording], [middle_of(part, recording, stretch) for stretch in stretches])


def least_threshold(part: Part) -> float:
    """A network's stays at the same score when adaptation recalibrates it, for other audio scores as it did before."""
    if not part.is_pretrained:
        return LEAST
    if not (former := part.calibrations.get(FORMER)):
        return LEAST_WITH_NETWORK
    current = part.calibrations[part.main_score]
    return (LEAST_WITH_NETWORK - former.offset) / sum(former.weights) * sum(current.weights) + current.offset


def above_strangers(part: Part, conditions: Conditions, llrs: FloatArray, alike: FloatArray) -> Threshold:
    """`speaker_threshold` for a speaker who was recorded in these conditions.

    A pretrained network copes with most conditions, unless it is normalised for some. Heavy noise gating defeats it.
    """
    has_local_cohort = part.is_adapted and any(stream.cohort for stream in part.fitted)
    is_familiar = part.is_pretrained and not has_local_cohort and not is_gated(conditions)
    if not (is_familiar or conditions):
        reason = "an earlier release enrolled this speaker, and did not keep how they were recorded"
        return Threshold(math.inf, reason, "enrol again with --replace, use the system pretrained, or give --threshold")
    return speaker_threshold(llrs, alike, least_threshold(part), is_familiar)


@dataclass(frozen=True)
class Claimed:
    """The speaker whom a recording is claimed to be of.

    Attributes:
        conditions: How their enrolment was recorded.
        others: The other enrolled speakers, or a sample of them.
        known: Their Z-norm moments, if the store has them.
    """

    part: Part
    name: str
    model: Model
    conditions: Conditions
    others: Sequence[Voice] = ()
    known: Mapping[str, FloatArray] = field(default_factory=dict)

    @cached_property
    def _moments(self) -> Mapping[str, FloatArray]:
        return self.known or self.part.moments({self.name: self.model})

    def llrs(self, tests: Vectors) -> list[float]:
        return list(map(float, self.part.llrs({self.name: self.model}, tests, self._moments)[0])) if tests else []

    def threshold(self, recording: Recording, llr: float, runner_up: float = -math.inf) -> Threshold:
        """The default for a recording with this LLR. The people in any adaptation audio are strangers too."""
        strangers = [*self.others, *self.part.local_voices]
        llrs = self.llrs([np.stack(stream) for stream in zip(*(each.vectors for each in strangers), strict=True)])
        alike = [likeness(self.conditions, each.conditions) for each in strangers]
        of_speaker = above_strangers(self.part, self.conditions, np.array(llrs), np.array(alike))
        return claim_threshold(of_speaker, llr, lambda: self.llrs(stretch_vectors(self.part, recording)), runner_up)
