"""WCCN, then the cosine with a speaker's clean or noisy speech, whichever is nearer."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.models.wccn import Wccn, train_wccn
from sv.settings import Settings, setting
from sv.system.backends.base import Backend, Labelled


@dataclass(frozen=True)
class WccnOptions(Settings):
    wccn_rank: int = setting(200, "Directions that WCCN shrinks, lowered if data is short", minimum=0, stage=6)


class WccnCosine(Backend):
    Options = WccnOptions
    options: WccnOptions
    description = "WCCN, then the cosine with a speaker's clean or noisy speech, whichever is nearer"
    folder_name = "wccn"
    parameter_names = ("mean", "nuisance")
    packable_parameters = ("nuisance",)

    @property
    def _wccn(self) -> Wccn:
        return Wccn(self.parameters["mean"][0], self.parameters["nuisance"])

    def fit(self) -> None:
        training = self.training.read("nap")
        wccn = train_wccn(training.vectors, training.labels, self.options.wccn_rank)
        self.parameters.update(mean=wccn.mean[None], nuisance=wccn.nuisance)

    def enroll(self, enrolment: Labelled, anti: bool = False) -> list[FloatArray]:
        is_copy = np.array(enrolment.is_copy or [False] * len(enrolment.labels))
        return [self._wccn.enroll(enrolment.vectors, enrolment.labels, is_copy)]

    def score(self, models: FloatArray, tests: FloatArray) -> FloatArray:
        return self._wccn.score(models, tests)

    def measure(self, blocks: Iterable[FloatArray]) -> FloatArray:
        """The length of each test once it is shrunk."""
        return np.concatenate([self._wccn.lengths(block - self._wccn.mean) for block in blocks])

    def score_measured(self, model: FloatArray, tests: FloatArray, measures: FloatArray) -> FloatArray:
        clean, noisy = (tests @ half - self._wccn.mean @ half for half in np.split(model, 2))
        return np.asarray(np.maximum(clean, noisy) / measures)
