"""A linear SVM for each speaker against the background (Sun et al.), scored by its cosine with the test."""

from dataclasses import dataclass

from sv.arrays import FloatArray
from sv.models.cosine import on_sphere
from sv.models.svm import SvmSettings
from sv.settings import recipe_setting
from sv.system.backends.cosine import Cosine, CosineOptions
from sv.system.backends.svm import SvmOptions
from sv.system.backends.svm_base import SvmBackend


@dataclass(frozen=True)
class CosineSvmOptions(CosineOptions):
    svm_c: float = recipe_setting(SvmOptions, "svm_c", 6)


class CosineSvm(SvmBackend, Cosine):
    """A model is the direction of an SVM's weights: towards the speaker, and away from the most similar impostors.

    Their length and the bias change with the amount of enrolment, and leaving them out does the work of Z-norm.
    """

    Options = CosineSvmOptions
    options: CosineSvmOptions
    description = "A linear SVM for each speaker against the background, scored by its cosine with the test"
    folder_name = "cosine_svm"
    max_models = 20_000

    def svm_inputs(self, vectors: FloatArray) -> FloatArray:
        return self._whitened(vectors)

    def models_of(self, svms: FloatArray) -> FloatArray:
        return on_sphere(svms[:, :-1])

    @property
    def svm_settings(self) -> SvmSettings:
        return SvmSettings(self.options.svm_c)
