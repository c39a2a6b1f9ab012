"""Normalised SVM scores, from cohort models and impostor segments."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sv.arrays import FloatArray
from sv.models.svm import svm_scores
from sv.scoring.norm import Scores, normalise


@dataclass(frozen=True)
class Cohort:
    """The T-norm models, (models, dim + 1), and the Z-norm segments, (segments, dim), with their speakers."""

    svms: FloatArray
    svm_speakers: Sequence[str]
    segments: FloatArray
    segment_speakers: Sequence[str]
    method: str

    def _on_segments(self, svms: FloatArray, speakers: Sequence[str]) -> Scores:
        return Scores(svm_scores(svms, self.segments), speakers, self.segment_speakers)

    @cached_property
    def _own_scores(self) -> Scores:
        return self._on_segments(self.svms, self.svm_speakers)

    def normalise(
        self, svms: FloatArray, speakers: Sequence[str], raw: FloatArray, of_cohort: FloatArray
    ) -> FloatArray:
        """Normalise the `raw` scores of `svms` on some tests, given the cohort models' scores on the same tests."""
        parts = Scores(raw, speakers), self._on_segments(svms, speakers), Scores(of_cohort, self.svm_speakers)
        return normalise(*parts, self._own_scores, self.method).values

    def score(self, svms: FloatArray, speakers: Sequence[str], tests: FloatArray) -> FloatArray:
        """Normalised scores, (models, tests)."""
        return self.normalise(svms, speakers, svm_scores(svms, tests), svm_scores(self.svms, tests))
