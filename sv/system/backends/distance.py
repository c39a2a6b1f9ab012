"""The anchor paper's four metrics, which learn nothing. Each is a back end under its own name."""

import numpy as np

from sv.arrays import FloatArray
from sv.models.distances import anchor_scores
from sv.models.nap import rows_by_label
from sv.system.backends.base import Backend, Labelled


class Distance(Backend):
    """Its `description` is the name of its metric."""

    folder_name = ""  # Its models are vectors like the extractor's, and lie beside those.
    is_fitted = False

    def enroll(self, enrolment: Labelled, anti: bool = False) -> list[FloatArray]:
        """An anchor vector is an average over frames, so this mean is the vector of the utterances pooled."""
        frames = np.asarray(enrolment.frames or [1] * len(enrolment.labels))
        groups = rows_by_label(enrolment.labels).values()
        return [np.array([np.average(enrolment.vectors[rows], 0, frames[rows]) for rows in groups], np.float32)]

    def score(self, models: FloatArray, tests: FloatArray) -> FloatArray:
        return anchor_scores(models, tests, self.description)


class Euclidean(Distance):
    description = "euclidean"


class Angular(Distance):
    description = "angular"


class Correlation(Distance):
    description = "correlation"


class Rank(Distance):
    description = "rank"
