"""Anchor models, and the speaker characterisation vectors that they give (Yang et al.)."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.models.gmm import DiagGmm, aligned, blocks, log_sum_exp, padded
from sv.settings import Settings, setting


@dataclass(frozen=True)
class LikelihoodSettings(Settings):
    top_c: int = setting(0, "Score each frame on only the UBM's best C Gaussians; 0 uses all", minimum=0)


class Models(ABC):
    """Mixtures that were adapted from one UBM."""

    def __init__(self, ubm: DiagGmm, settings: LikelihoodSettings) -> None:
        self._ubm = ubm
        self._top_c = settings.top_c if settings.top_c < ubm.size else 0

    @abstractmethod
    def characterise(self, frames: FloatArray) -> FloatArray:
        """The average log likelihood ratio of each model to the UBM (eqs. 1 and 2)."""

    def characterise_pooled(self, utterances: Iterable[FloatArray]) -> FloatArray:
        """The vector of several utterances' frames taken together."""
        vectors, lengths = zip(*((self.characterise(frames), len(frames)) for frames in utterances), strict=True)
        return np.asarray(np.average(vectors, axis=0, weights=lengths), np.float32)

    def _gaussians(self, scores: FloatArray) -> tuple[IntArray, FloatArray]:
        """The Gaussians that each frame is scored on, and their scores under the UBM."""
        from sv.models import gmm_loops as loops

        count, size = scores.shape
        if not self._top_c:
            return np.tile(np.arange(size, dtype=np.int16), (count, 1)), scores
        best, best_scores = np.empty((count, self._top_c), np.int16), np.empty((count, self._top_c), np.float32)
        loops.best_gaussians(scores, best, best_scores)
        return best, best_scores


class AdaptedModels(Models):
    """Mixtures that differ from the UBM only in their means: anchors, or the speakers of the GMM-UBM baseline.

    Args:
        means: (models, Gaussians, dim).
    """

    def __init__(self, ubm: DiagGmm, means: FloatArray, settings: LikelihoodSettings) -> None:
        super().__init__(ubm, settings)
        # A Gaussian's log density under a model, less that under the UBM, is linear in (1, x).
        self._count = len(means)
        self._shifts = aligned((ubm.size, -(-(1 + ubm.dim) // 4) * 4, padded(len(means))), 0)
        for index, model in enumerate(means):
            slopes = (model - ubm.means) / ubm.variances
            self._shifts[:, 0, index] = -(slopes * ((model + ubm.means) / 2 - ubm.centre)).sum(axis=1)
            self._shifts[:, 1 : 1 + ubm.dim, index] = slopes

    def characterise(self, frames: FloatArray, models: IntArray | None = None) -> FloatArray:
        """Of each model, or of those listed."""
        from sv.models import gmm_loops as loops

        shifts, wanted = self._shifts, np.arange(self._count) if models is None else models
        if 2 * padded(len(wanted)) <= shifts.shape[2]:
            shifts = aligned((*shifts.shape[:2], padded(len(wanted))), 0)
            shifts[:, :, : len(wanted)], wanted = self._shifts[:, :, wanted], np.arange(len(wanted))
        size, _, count = shifts.shape
        total = np.zeros(count)
        for block in blocks(frames, max(size, count)):
            powers = self._ubm.expand(block)
            gaussians, ubm_scores = self._gaussians(self._ubm.scores(powers))
            pairs = np.argsort(gaussians.ravel(), kind="stable")
            starts = gaussians.ravel()[pairs].searchsorted(np.arange(size + 1, dtype=np.int16))
            rows, listed = pairs // gaussians.shape[1], ubm_scores.ravel()[pairs]
            tops, sums = aligned((len(block), count), -1e30), aligned((len(block), count), 0)
            loops.mix(starts, rows, listed, powers, shifts, tops, sums, *aligned((4, count), 0))
            tops -= log_sum_exp(ubm_scores)[:, None]
            tops += np.log(sums, out=sums)
            total += tops.sum(axis=0, dtype=np.float64)
        return total[wanted] / len(frames)


class FullyAdaptedModels(Models):
    """Mixtures with weights and variances of their own.

    Args:
        matrices: Each one's `DiagGmm.as_matrix`.
    """

    def __init__(self, ubm: DiagGmm, matrices: FloatArray, settings: LikelihoodSettings) -> None:
        super().__init__(ubm, settings)
        self._mixtures = [DiagGmm.from_matrix(matrix) for matrix in matrices.astype(np.float64)]

    def characterise(self, frames: FloatArray) -> FloatArray:
        total = np.zeros(len(self._mixtures))
        for block in blocks(frames, self._ubm.size):
            gaussians, ubm_scores = self._gaussians(self._ubm.scores(self._ubm.expand(block)))
            total -= log_sum_exp(ubm_scores).sum(dtype=np.float64)
            for index, mixture in enumerate(self._mixtures):
                scores = mixture.scores(mixture.expand(block))
                if self._top_c:
                    scores = np.take_along_axis(scores, gaussians, axis=1)
                total[index] += log_sum_exp(scores).sum(dtype=np.float64)
        return total / len(frames)


def anchor_models(ubm: DiagGmm, matrices: FloatArray, settings: LikelihoodSettings) -> Models:
    """From what `adapt_to` gave for each anchor. The width of a matrix tells whether it holds only means."""
    kind = AdaptedModels if matrices.shape[2] == ubm.dim else FullyAdaptedModels
    return kind(ubm, matrices, settings)
