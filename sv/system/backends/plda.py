"""LDA, length normalisation, and then PLDA, as in Kaldi's speaker recipes."""

from dataclasses import dataclass

from sv.arrays import FloatArray
from sv.models.lda import LdaSettings, project_to_sphere, train_lda
from sv.models.plda import AdaptationSettings, Plda, PldaSettings, adapt_plda, speaker_models, train_plda
from sv.settings import Settings, recipe_setting
from sv.system.backends.base import Backend, Labelled


@dataclass(frozen=True)
class PldaOptions(Settings):
    lda_dim: int = recipe_setting(LdaSettings, "dim", 5, "LDA directions before PLDA; 0 only removes the mean")
    plda_smoothing: float = recipe_setting(PldaSettings, "smoothing", 6, "From 0 to 1: makes PLDA more like the cosine")


class LdaPlda(Backend):
    Options = PldaOptions
    options: PldaOptions
    description = "LDA, length normalisation, and then PLDA, as in Kaldi's speaker recipes"
    folder_name = "plda"
    projection_folder_name = "lda"
    parameter_names = ("plda",)

    def _projected(self, vectors: FloatArray) -> FloatArray:
        return project_to_sphere(vectors, self.parameters["projection"])

    @property
    def _plda(self) -> Plda:
        return Plda.from_matrix(self.parameters["plda"])

    def fit_projection(self) -> None:
        training, dim = self.training.read("nap"), self.options.lda_dim
        self.parameters["projection"] = train_lda(training.vectors, training.labels, LdaSettings(dim))

    def fit(self) -> None:
        training = self.training.read("nap")
        settings = PldaSettings(smoothing=self.options.plda_smoothing)
        self.parameters["plda"] = train_plda(self._projected(training.vectors), training.labels, settings).as_matrix()

    def adapt(self, vectors: FloatArray) -> None:
        self.parameters["plda"] = adapt_plda(self._plda, self._projected(vectors), AdaptationSettings()).as_matrix()

    def enroll(self, enrolment: Labelled, anti: bool = False) -> list[FloatArray]:
        return [speaker_models(self._projected(enrolment.vectors), enrolment.labels)]

    def score(self, models: FloatArray, tests: FloatArray) -> FloatArray:
        return self._plda.llrs(models, self._projected(tests))

    def comparable(self, vectors: FloatArray) -> FloatArray:
        return super().comparable(self._projected(vectors))
