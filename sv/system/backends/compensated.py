"""The cosine, compensated for recording conditions by what simulated ones do to the training speech."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.models.cosine import joint_whitening, label_means, on_sphere
from sv.settings import setting
from sv.system.backends.base import Labelled
from sv.system.backends.cosine import Cosine, CosineOptions

if TYPE_CHECKING:
    from sv.system.extractors.base import Extractor

_CONDITION_WHITENING = 2.0
_AXES = 8
_FLOOR = 0.3  # Added to the voices' covariance, as a share of its mean eigenvalue, since they may be few.
_USUAL_SHARE = 0.9  # The loss is fitted on these pieces. The rest lie so far out that it has stopped growing.
_MAX_LOSS = 0.4  # No mismatch, however strange, makes up for more of the cosine than this.


@dataclass(frozen=True)
class CompensatedOptions(CosineOptions):
    num_conditions: int = setting(250, "Simulated recording conditions to learn from", minimum=8, stage=5)


class CompensatedCosine(Cosine):
    """A condition that two recordings share raises their cosine, and one that they do not share lowers it.

    Against the first, `whitening` also shrinks the directions in which conditions move embeddings. Against the second,
    `projection` has the axes that show conditions best, and voices least. The squared distance along them estimates
    the share of the cosine that a true speaker loses, and the score is divided by the share that is left.

    A model is the mean direction of the embeddings themselves, so it depends on nothing that is fitted.
    """

    Options = CompensatedOptions
    options: CompensatedOptions
    description = "The cosine, compensated for recording conditions"
    folder_name = "compensated"
    projection_folder_name = "conditions"
    simulates = True

    @classmethod
    def accepts(cls, extractor: "type[Extractor]") -> bool:
        return extractor.is_pretrained

    def _pairs(self) -> tuple[FloatArray, FloatArray, list[str]]:
        """The directions of the simulated pieces, those of the utterances that they come from, and the conditions."""
        keys, vectors = self.training.simulated() if self.training.simulated else ([], np.zeros((0, 0)))
        known, names = self.training.utt2spk("nap"), [key.partition("-") for key in keys]
        rows = [row for row, (_, _, utt) in enumerate(names) if utt in known]
        if len(rows) < _AXES:
            raise InputError(f"only {len(rows)} pieces of training speech are left in the simulated conditions")
        originals = self.training.vectors([names[row][2] for row in rows])
        return on_sphere(vectors[rows]), on_sphere(originals), [names[row][0] for row in rows]

    def _affine_whitening(self) -> FloatArray:
        training, (altered, originals, conditions) = self.training.read("nap"), self._pairs()
        speakers = label_means(on_sphere(training.vectors), training.labels)
        matrix = joint_whitening(
            (speakers - speakers.mean(axis=0), self.options.whitening),
            (label_means(altered - originals, conditions), _CONDITION_WHITENING),
        )
        offset = -matrix @ altered.mean(axis=0, dtype=np.float64) * self.options.centre
        return np.column_stack([matrix, offset]).astype(np.float32)

    def fit_projection(self) -> None:
        from scipy.linalg import eigh

        altered, originals, _ = self._pairs()
        changes, voices = (
            (altered - originals).astype(np.float64),
            np.cov(on_sphere(self.training.read("nap").vectors).T),
        )
        ratios, axes = eigh(changes.T @ changes, voices + _FLOOR * voices.diagonal().mean() * np.eye(len(voices)))
        axes = (axes * ratios.clip(min=0) ** 0.5)[:, -_AXES:]
        self.fit()
        cosines = np.vecdot(self._whitened(altered), self._whitened(originals))
        distances = np.square(changes @ axes).sum(axis=1)
        usual = distances <= np.quantile(distances, _USUAL_SHARE)
        slope, unchanged = np.polyfit(distances[usual], cosines[usual], 1)
        self.parameters["projection"] = (axes.T * max(0, -slope / unchanged) ** 0.5).astype(np.float32)

    def enroll(self, enrolment: Labelled, anti: bool = False) -> list[FloatArray]:
        return [on_sphere(label_means(on_sphere(enrolment.vectors), enrolment.labels))]

    def score(self, models: FloatArray, tests: FloatArray) -> FloatArray:
        a, b = (on_sphere(vectors) @ self.parameters["projection"].T for vectors in (models, tests))
        losses = np.vecdot(a, a)[:, None] + np.vecdot(b, b) - 2 * a @ b.T
        return np.asarray(super().score(self._whitened(models), tests) / (1 - losses.clip(0, _MAX_LOSS)))
