"""A back end inside score normalisation: the one chain from vectors to a stream's scores. It opens no file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sv.arrays import FloatArray
from sv.scoring.norm import Normaliser, Scores
from sv.system.backends.base import Backend, Labelled


@dataclass(frozen=True)
class Cohort:
    """The impostors that scores are normalised against.

    Attributes:
        models: The T-norm models, (models, dim), and in `speakers` whose they are.
        scores: Those models' scores on the Z-norm segments.
        segments: Gives the Z-norm segments, (segments, dim), which only enrolment needs.
        segment_speakers: Gives the speaker of each.
    """

    models: FloatArray
    speakers: Sequence[str]
    scores: FloatArray
    segments: Callable[[], FloatArray]
    segment_speakers: Callable[[], Sequence[str]]

    @classmethod
    def of(
        cls, backend: Backend, models: FloatArray, speakers: Sequence[str], segments: FloatArray, labels: Sequence[str]
    ) -> "Cohort":
        return cls(models, speakers, backend.score(models, segments), lambda: segments, lambda: labels)

    @classmethod
    def fit(cls, backend: Backend) -> "Cohort":
        """From the `tnorm` and `znorm` utterances of the back end's training data."""
        models, segments = backend.enroll_cohort(), backend.training.read("znorm")
        speakers = sorted(set(backend.training.utt2spk("tnorm").values()))
        return cls.of(backend, models, speakers, segments.vectors, segments.labels)


@dataclass(frozen=True)
class Models:
    """Enrolled models, (models, dim), with their speakers and the Z-norm moments of each, (models, 2)."""

    values: FloatArray
    speakers: Sequence[str]
    z_moments: FloatArray


@dataclass(frozen=True)
class Scorer:
    """Without a cohort, scores are not normalised."""

    backend: Backend
    cohort: Cohort | None = None
    method: str = "tz"

    @cached_property
    def _normaliser(self) -> Normaliser:
        cohort = self.cohort
        assert cohort
        return Normaliser(self.method, lambda: Scores(cohort.scores, cohort.speakers, cohort.segment_speakers()))

    def prepare(self, models: FloatArray, speakers: Sequence[str], on_segments: FloatArray | None = None) -> Models:
        """Ready models for scoring. Their scores on the Z-norm segments are computed unless they are given."""
        if not self.cohort:
            return Models(models, speakers, np.zeros((len(models), 2)))
        if on_segments is None:
            on_segments = self.backend.score(models, self.cohort.segments())
        scores = Scores(on_segments, speakers, self.cohort.segment_speakers())
        return Models(models, speakers, self._normaliser.z_moments(scores))

    def score(self, kinds: Sequence[Models], tests: FloatArray) -> list[tuple[FloatArray, FloatArray]]:
        """The raw and the normalised scores, each (models, tests), of several sets of models on the same tests."""
        raw = [self.backend.score(models.values, tests) for models in kinds]
        if not self.cohort:
            return list(zip(raw, raw, strict=True))
        of_cohort = Scores(self.backend.score(self.cohort.models, tests), self.cohort.speakers)
        return [
            (scores, self._normaliser.apply(Scores(scores, models.speakers), models.z_moments, of_cohort).values)
            for scores, models in zip(raw, kinds, strict=True)
        ]

    def enroll_and_score(self, enrolment: Labelled, tests: FloatArray, anti: bool) -> list[FloatArray]:
        """Normalised scores, (speakers in byte order, tests): of their models, then of any anti-models."""
        speakers = sorted(set(enrolment.labels))
        kinds = self.backend.enroll(enrolment, anti and self.backend.has_anti_model)
        return [scores for _, scores in self.score([self.prepare(models, speakers) for models in kinds], tests)]
