"""The cosine. Unless a stream says otherwise, the embeddings are first centred and partly whitened."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sv.arrays import FloatArray
from sv.models.cosine import label_means, on_sphere, partial_whitening
from sv.settings import Settings, setting
from sv.system.backends.base import Backend, Labelled

_LOCAL_WHITENING = 0.3


@dataclass(frozen=True)
class CosineOptions(Settings):
    centre: bool = setting(True, "Subtract the training vectors' mean direction before the cosine")
    whitening: float = setting(0.4, "How far to shrink the directions in which speakers vary most", minimum=0, stage=6)
    use_length: bool = setting(False, "Multiply each score by the length of its test's vector")


class Cosine(Backend):
    """A model is a direction.

    Its parameter `whitening` is an affine transform. `local` is a further one, which only adaptation sets.
    """

    Options: ClassVar[type[Settings]] = CosineOptions
    options: CosineOptions
    description = "The cosine"
    folder_name = "cosine"
    parameter_names = ("whitening", "local")

    def _whitened(self, vectors: FloatArray) -> FloatArray:
        transform = self.parameters["whitening"]
        return on_sphere(on_sphere(vectors) @ transform[:, :-1].T + transform[:, -1])

    def _affine_whitening(self) -> FloatArray:
        training = self.training.read("nap")
        directions = on_sphere(training.vectors)
        speakers = label_means(directions, training.labels)
        matrix = partial_whitening(speakers - speakers.mean(axis=0), self.options.whitening)
        offset = -matrix @ directions.mean(axis=0, dtype=np.float64) * self.options.centre
        return np.column_stack([matrix, offset]).astype(np.float32)

    def fit(self) -> None:
        self.parameters["whitening"] = transform = self._affine_whitening()
        self.parameters["local"] = np.eye(len(transform), dtype=np.float32)

    def adapt(self, vectors: FloatArray) -> None:
        """What all the local voices have in common is their strongest direction, so it is shrunk most."""
        self.parameters["local"] = partial_whitening(self._whitened(vectors), _LOCAL_WHITENING)

    def enroll(self, enrolment: Labelled, anti: bool = False) -> list[FloatArray]:
        return [on_sphere(label_means(self._whitened(enrolment.vectors), enrolment.labels))]

    def score(self, models: FloatArray, tests: FloatArray) -> FloatArray:
        local = self.parameters["local"]
        cosines: FloatArray = on_sphere(models @ local) @ on_sphere(self._whitened(tests) @ local).T
        return cosines * np.linalg.norm(tests, axis=1) if self.options.use_length else cosines

    def comparable(self, vectors: FloatArray) -> FloatArray:
        """Each side of a product brings the root of its length. Clustering does the work of `local` itself."""
        weights = np.linalg.norm(vectors, axis=1, keepdims=True) ** 0.5 if self.options.use_length else 1
        return self._whitened(vectors) * weights
