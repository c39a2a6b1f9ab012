"""NAP, then a linear SVM for each speaker against the background (Sun et al.)."""

from dataclasses import dataclass

from sv.arrays import FloatArray
from sv.models.nap import NapSettings, project, train_nap
from sv.models.svm import SvmSettings, Target, svm_scores, targets_of
from sv.settings import Settings, recipe_setting
from sv.system.backends.svm_base import SvmBackend


@dataclass(frozen=True)
class SvmOptions(Settings):
    nap_rank: int = recipe_setting(NapSettings, "rank", 5, "Directions that NAP removes, lowered if data is short")
    svm_c: float = recipe_setting(SvmSettings, "c", 6, "Cost of a margin error")


class Svm(SvmBackend):
    Options = SvmOptions
    options: SvmOptions
    description = "NAP, then a linear SVM for each speaker against the background"
    folder_name = "svm"
    projection_folder_name = "nap"

    def fit_projection(self) -> None:
        training, rank = self.training.read("nap"), self.options.nap_rank
        self.parameters["projection"] = train_nap(training.vectors, training.labels, NapSettings(rank, shrink=True))

    def svm_inputs(self, vectors: FloatArray) -> FloatArray:
        return project(vectors, self.parameters["projection"])

    @property
    def svm_settings(self) -> SvmSettings:
        return SvmSettings(self.options.svm_c)

    def enroll_cohort(self) -> FloatArray:
        """A cohort that is part of the background needs no kernel of its own."""
        cohort = self.training.utt2spk("tnorm")
        row_of = {utt: row for row, utt in enumerate(self.training.utt2spk("background"))}
        if not cohort.keys() <= row_of.keys():
            return super().enroll_cohort()
        rows = [row_of[utt] for utt in cohort]
        targets = targets_of(list(cohort.values())).values()
        return self.trainer.train_cohort([Target(t.speaker, [rows[index] for index in t.rows]) for t in targets])

    def score(self, models: FloatArray, tests: FloatArray) -> FloatArray:
        return svm_scores(models, tests)

    def comparable(self, vectors: FloatArray) -> FloatArray:
        return super().comparable(self.svm_inputs(vectors.copy()))
