"""Anchor models, and the speaker characterisation vectors that they give (Yang et al.)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.models.gmm import DiagGmm, blocks, log_sum_exp
from sv.settings import Settings, setting


@dataclass(frozen=True)
class LikelihoodSettings(Settings):
    top_c: int = setting(0, "Score each frame on only the UBM's best C Gaussians; 0 uses all", minimum=0)


class AdaptedModels:
    """Mixtures that differ from the UBM only in their means: anchors, or the speakers of the GMM-UBM baseline.

    Args:
        means: (models, Gaussians, dim).
    """

    def __init__(self, ubm: DiagGmm, means: FloatArray, settings: LikelihoodSettings) -> None:
        self._ubm = ubm
        self._top_c = settings.top_c if settings.top_c < ubm.size else 0
        # A Gaussian's log density under a model, less that under the UBM, is linear in (1, x).
        self._shifts = np.empty((1 + ubm.dim, ubm.size, len(means)), np.float32)
        for index, model in enumerate(means):
            slopes = (model - ubm.means) / ubm.variances
            self._shifts[0, :, index] = -(slopes * ((model + ubm.means) / 2 - ubm.centre)).sum(axis=1)
            self._shifts[1:, :, index] = slopes.T

    def characterise(self, frames: FloatArray, models: IntArray | None = None) -> FloatArray:
        """The average log likelihood ratio of each model, or of those listed, to the UBM (eqs. 1 and 2)."""
        shifts = self._shifts
        if models is not None and 2 * len(models) < shifts.shape[2]:
            shifts, models = np.ascontiguousarray(shifts[:, :, models]), None
        _, size, count = shifts.shape
        if self._top_c:
            score, parts = self._best_gaussians, blocks(frames, max(size, self._top_c * count), 1 << 24)
        else:
            score, parts = self._all_gaussians, blocks(frames, size * count)
        total = np.zeros(count)
        for block in parts:
            powers = self._ubm.expand(block)
            ubm_scores, scores = score(powers @ self._ubm.coefficients, powers[:, : len(shifts)], shifts)
            scores += ubm_scores[:, :, None]
            total += (log_sum_exp(scores) - log_sum_exp(ubm_scores)[:, None]).sum(axis=0, dtype=np.float64)
        return (total if models is None else total[models]) / len(frames)

    def characterise_pooled(self, utterances: Iterable[FloatArray]) -> FloatArray:
        """The vector of several utterances' frames taken together."""
        vectors, lengths = zip(*((self.characterise(frames), len(frames)) for frames in utterances), strict=True)
        return np.asarray(np.average(vectors, axis=0, weights=lengths), np.float32)

    def _all_gaussians(self, ubm: FloatArray, linear: FloatArray, shifts: FloatArray) -> tuple[FloatArray, FloatArray]:
        return ubm, (linear @ shifts.reshape(len(shifts), -1)).reshape(len(linear), *shifts.shape[1:])

    def _best_gaussians(self, ubm: FloatArray, linear: FloatArray, shifts: FloatArray) -> tuple[FloatArray, FloatArray]:
        rows = np.arange(len(linear))
        best = np.empty((len(rows), self._top_c), np.int16)
        best_scores = np.empty(best.shape, np.float32)
        for rank in range(self._top_c):
            best[:, rank] = gaussians = ubm.argmax(axis=1)
            best_scores[:, rank] = ubm[rows, gaussians]
            ubm[rows, gaussians] = -np.inf
        order = np.argsort(best.ravel(), kind="stable")  # Each Gaussian's frames then make one matrix product.
        grouped = linear[order // self._top_c]
        scores = np.empty((best.size, shifts.shape[2]), np.float32)
        start = 0
        for gaussian, end in enumerate(np.bincount(best.ravel()).cumsum().tolist()):
            if end > start:
                scores[order[start:end]] = grouped[start:end] @ shifts[:, gaussian]
            start = end
        return best_scores, scores.reshape(*best.shape, -1)
