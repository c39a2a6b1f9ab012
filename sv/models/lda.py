"""Linear discriminant analysis, and the length normalisation that PLDA wants after it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.errors import InputError
from sv.models.label_sums import LabelSums, row_blocks
from sv.settings import Settings, setting

log = logging.getLogger(__name__)

MAX_DIM = 4096  # Covariances are square in it.
_SCATTER_ROWS = 2048
_FLOOR = 1e-6  # The least eigenvalue of a covariance, as a share of the largest.


@dataclass(frozen=True)
class LdaSettings(Settings):
    dim: int = setting(150, "Directions to keep, if the speakers show so many; 0 only removes the mean", minimum=0)


def speaker_scatter(vectors: FloatArray, speakers: Sequence[str]) -> tuple[FloatArray, IntArray, FloatArray]:
    """Each speaker's mean and number of vectors, and the sum of the scatter about those means, (dim, dim)."""
    if vectors.shape[1] > MAX_DIM:
        raise InputError(f"LDA and PLDA take up to {MAX_DIM} dimensions, not {vectors.shape[1]}; try NAP and the SVM")
    sums = LabelSums(speakers, vectors.shape[1])
    if not 1 < len(sums.rows) < len(speakers):
        raise InputError(
            f"LDA and PLDA need several speakers, some with several vectors; found {len(speakers)} of {len(sums.rows)}"
        )
    owners = sums.add(vectors, speakers)
    means, scatter = sums.means(), np.zeros((vectors.shape[1],) * 2)
    for block in row_blocks(vectors, _SCATTER_ROWS * vectors.shape[1]):
        residuals = means.take(owners[block], axis=0)
        residuals -= vectors[block]
        scatter += residuals.T @ residuals
    if not scatter.any():
        raise InputError("LDA and PLDA need a speaker whose vectors differ")
    return means, sums.counts, scatter


def diagonalise(within: FloatArray, between: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Rows that make `within` the identity and `between` diagonal, and that diagonal, from the largest down."""
    values, directions = np.linalg.eigh(within)
    whitening = (directions / np.sqrt(np.maximum(values, _FLOOR * values[-1]))).T
    ratios, rotation = np.linalg.eigh(whitening @ between @ whitening.T)
    rows = rotation[:, ::-1].T @ whitening
    return rows * np.copysign(1, rows.sum(axis=1, keepdims=True)), np.maximum(ratios[::-1], 0)


def train_lda(vectors: FloatArray, speakers: Sequence[str], settings: LdaSettings) -> FloatArray:
    """A Kaldi affine transform, (kept, dim + 1), after which the mean is 0 and the within-speaker covariance is I.

    Speakers differ in one direction fewer than their number. Rounding would choose any further ones, so none is kept.
    """
    means, counts, scatter = speaker_scatter(vectors, speakers)
    centre = counts @ means / len(vectors)
    rows: FloatArray = np.eye(len(centre))
    if settings.dim:
        if (dim := min(settings.dim, len(means) - 1, len(centre))) < min(settings.dim, len(centre)):
            log.warning("Using %d LDA directions instead of %d, as there are %d speakers", dim, settings.dim, dim + 1)
        between = (counts * (means - centre).T) @ (means - centre)
        rows = diagonalise(scatter / len(vectors), between / len(vectors))[0][:dim]
    return np.column_stack([rows, -rows @ centre]).astype(np.float32)


def apply_affine(vectors: FloatArray, lda: FloatArray) -> FloatArray:
    return np.asarray(vectors.astype(np.float64) @ lda[:, :-1].T + lda[:, -1])


def normalise_length(vectors: FloatArray) -> FloatArray:
    """Each row scaled to a mean square of 1, as by Kaldi's ivector-normalize-length."""
    return np.asarray(vectors / np.sqrt(np.square(vectors).mean(axis=1, keepdims=True)).clip(min=1e-30))


def project_to_sphere(vectors: FloatArray, lda: FloatArray) -> FloatArray:
    return normalise_length(apply_affine(vectors, lda))
