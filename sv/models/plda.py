"""Two-covariance PLDA (Ioffe, 2006), in the form that Kaldi stores.

A speaker's model is the mean of their vectors, then the number of them. It does not depend on the PLDA.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.models.label_sums import LabelSums
from sv.models.lda import diagonalise, speaker_scatter
from sv.settings import Settings, setting


@dataclass(frozen=True)
class PldaSettings(Settings):
    num_iters: int = setting(10, "EM iterations", minimum=1, maximum=1000)
    smoothing: float = setting(
        0.0,
        "Move both covariances this share of the way to a multiple of the identity; not Kaldi's --smoothing",
        minimum=0,
        maximum=1,
    )


@dataclass(frozen=True)
class AdaptationSettings(Settings):
    within_covar_scale: float = setting(0.3, "Share of the new variance that is within speakers", minimum=0)
    between_covar_scale: float = setting(0.7, "Share of it that is between speakers", minimum=0)
    mean_diff_scale: float = setting(1.0, "Weight with which the shift of the mean counts as variance", minimum=0)


@dataclass(frozen=True, eq=False)
class Plda:
    """After `transform`, (dim, dim), vectors less `mean` vary by 1 within a speaker and by `psi` between speakers."""

    mean: FloatArray
    transform: FloatArray
    psi: FloatArray

    def as_matrix(self) -> FloatArray:
        return np.vstack([self.mean, self.transform, self.psi])

    @classmethod
    def from_matrix(cls, matrix: FloatArray) -> "Plda":
        return cls(matrix[0], matrix[1:-1], matrix[-1])

    def is_far_from(self, vectors: FloatArray, least_spread: float = 1) -> bool:
        """Whether the vectors gather further from the mean than even those of one unusual speaker would.

        In units of the total covariance, one vector's mean square is about 1. Few dimensions or few vectors leave more
        to chance. Vectors that are spread widely, or by `least_spread` if that is more, may lie further in proportion.
        """
        whitened = (vectors - self.mean) @ self.transform.T / np.sqrt(1 + self.psi)
        offset, spread = np.mean(whitened.mean(axis=0) ** 2), whitened.var(axis=0).mean()
        return bool(offset > (3 + 40 / len(self.psi)) * (1 + 1 / len(vectors)) * max(spread, least_spread))

    def _latent(self, means: FloatArray, counts: FloatArray, normalise: bool) -> FloatArray:
        latent = (means - self.mean) @ self.transform.T
        if normalise:
            latent /= np.sqrt((latent**2 / (self.psi + 1 / counts)).mean(axis=1, keepdims=True)).clip(min=1e-30)
        return np.asarray(latent)

    def llrs(self, models: FloatArray, tests: FloatArray, normalise: bool = True) -> FloatArray:
        """(models, tests): each test's likelihood given a model's vectors, over its likelihood given none.

        Args:
            normalise: First scale each vector to the length that the PLDA expects of a mean of so many.
        """
        return np.asarray(self.model_terms(models, normalise) @ self.test_terms(tests, normalise).T)

    def model_terms(self, models: FloatArray, normalise: bool) -> FloatArray:
        """Rows whose products with the `test_terms` are the `llrs`."""
        counts = models[:, -1:].astype(np.float64)
        shrinkage = counts * self.psi / (counts * self.psi + 1)
        means, variances = shrinkage * self._latent(models[:, :-1], counts, normalise), 1 + shrinkage / counts
        constants = (np.log((1 + self.psi) / variances) - means**2 / variances).sum(axis=1, keepdims=True)
        return np.hstack([means / variances, (1 / (1 + self.psi) - 1 / variances) / 2, constants / 2])

    def test_terms(self, tests: FloatArray, normalise: bool) -> FloatArray:
        latent = self._latent(tests, np.ones(1), normalise)
        return np.hstack([latent, latent**2, np.ones((len(tests), 1))])


def speaker_models(vectors: FloatArray, labels: Sequence[str]) -> FloatArray:
    """(labels in byte order, dim + 1)."""
    sums = LabelSums(labels, vectors.shape[1])
    sums.add(vectors, sums.rows_of(labels))
    return np.column_stack([sums.means(), sums.counts]).astype(np.float32)


def train_plda(vectors: FloatArray, speakers: Sequence[str], settings: PldaSettings) -> Plda:
    """EM from unit covariances. Each step is taken where both are diagonal, so all speakers share one inversion."""
    means, counts, scatter = speaker_scatter(vectors, speakers)
    centre, identity, sizes = means.mean(axis=0), np.eye(vectors.shape[1]), counts[:, None]
    within = between = identity
    for _ in range(settings.num_iters):
        transform, psi = diagonalise(within, between)
        back, observed = np.linalg.inv(transform), (means - centre) @ transform.T
        variances = psi / (sizes * psi + 1)  # Of each speaker's true mean, given their vectors.
        expected = sizes * variances * observed
        errors = observed - expected
        between = back @ (expected.T @ expected + np.diag(variances.sum(axis=0))) @ back.T / len(means)
        within = (scatter + back @ ((sizes * errors).T @ errors + np.diag(counts @ variances)) @ back.T) / len(vectors)
    share = settings.smoothing
    within, between = ((1 - share) * c + share * np.diagonal(c).mean() * identity for c in (within, between))
    return Plda(centre, *diagonalise(within, between))


def adapt_plda(plda: Plda, vectors: FloatArray, settings: AdaptationSettings) -> Plda:
    """Move to the mean of unlabelled vectors, and widen both covariances wherever those vary more than expected."""
    if len(vectors) < 2:
        raise InputError("adapting a PLDA needs several vectors")
    mean = vectors.mean(axis=0, dtype=np.float64)
    whitening = plda.transform / np.sqrt(1 + plda.psi)[:, None]  # Of the total covariance.
    centred, shift = (vectors - mean) @ whitening.T, whitening @ (mean - plda.mean)
    covariance = centred.T @ centred / len(vectors) + settings.mean_diff_scale * np.outer(shift, shift)
    values, directions = np.linalg.eigh(covariance)
    excess = (directions * np.maximum(values - 1, 0)) @ directions.T
    transform, psi = diagonalise(
        np.diag(1 / (1 + plda.psi)) + settings.within_covar_scale * excess,
        np.diag(plda.psi / (1 + plda.psi)) + settings.between_covar_scale * excess,
    )
    return Plda(mean, transform @ whitening, psi)
