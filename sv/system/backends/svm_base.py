"""What the back ends that train an SVM for each speaker have in common."""

from abc import abstractmethod
from functools import cached_property

from sv.arrays import FloatArray
from sv.models.svm import SvmSettings, SvmTrainer, targets_of
from sv.system.backends.base import Backend, Labelled


class SvmBackend(Backend):
    """The jobs that enrol a large set share one kernel; see `sv.system.kernel_files`."""

    has_anti_model = True

    @abstractmethod
    def svm_inputs(self, vectors: FloatArray) -> FloatArray:
        """What the SVMs are trained on. It may overwrite the vectors."""

    def models_of(self, svms: FloatArray) -> FloatArray:
        return svms

    @property
    @abstractmethod
    def svm_settings(self) -> SvmSettings: ...

    @cached_property
    def trainer(self) -> SvmTrainer:
        background = self.training.read("background")
        return SvmTrainer(self.svm_inputs(background.vectors), background.labels, self.svm_settings)

    def enroll(self, enrolment: Labelled, anti: bool = False) -> list[FloatArray]:
        targets = list(targets_of(enrolment.labels, enrolment.speaker_of).values())
        return list(map(self.models_of, self.trainer.train(self.svm_inputs(enrolment.vectors), targets, anti=anti)))
