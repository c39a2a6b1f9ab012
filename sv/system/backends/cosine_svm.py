"""A linear SVM for each speaker against the background (Sun et al.), scored by its cosine with the test."""

from dataclasses import dataclass
from functools import cached_property

from sv.arrays import FloatArray
from sv.models.cosine import on_sphere
from sv.models.svm import SvmSettings, SvmTrainer, targets_of
from sv.settings import recipe_setting
from sv.system.backends.base import Labelled
from sv.system.backends.cosine import Cosine, CosineOptions
from sv.system.backends.svm import SvmOptions


@dataclass(frozen=True)
class CosineSvmOptions(CosineOptions):
    svm_c: float = recipe_setting(SvmOptions, "svm_c", 6)


class CosineSvm(Cosine):
    """A model is the direction of an SVM's weights: towards the speaker, and away from the most similar impostors.

    Their length and the bias change with the amount of enrolment, and leaving them out does the work of Z-norm.
    """

    Options = CosineSvmOptions
    folder_name = "cosine_svm"
    has_anti_model = True
    max_models = 20_000

    @cached_property
    def _trainer(self) -> SvmTrainer:
        background, cost = self.training.read("background"), CosineSvmOptions.from_options(self.options).svm_c
        return SvmTrainer(self._whitened(background.vectors), background.labels, SvmSettings(cost))

    def enroll(self, enrolment: Labelled, anti: bool = False) -> list[FloatArray]:
        targets = list(targets_of(enrolment.labels, enrolment.speaker_of).values())
        kinds = self._trainer.train(self._whitened(enrolment.vectors), targets, anti=anti)
        return [on_sphere(svms[:, :-1]) for svms in kinds]
