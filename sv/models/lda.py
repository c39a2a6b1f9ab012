"""Linear discriminant analysis, and the length normalisation that PLDA wants after it."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.errors import InputError
from sv.frontend.framing import blocks
from sv.models.label_sums import LabelSums
from sv.settings import Settings, setting

log = logging.getLogger(__name__)

MAX_DIM = 4096  # Covariances are square in it.
SCATTER_ROWS = 1000  # Enough for a quick matrix product.
_FLOOR = 1e-6  # The least eigenvalue of a covariance, as a share of the largest.
# Each speaker's mean and number of vectors, and the sum of the scatter about those means, (dim, dim).
Scatter = tuple[FloatArray, IntArray, FloatArray]


@dataclass(frozen=True)
class LdaSettings(Settings):
    dim: int = setting(150, "Directions to keep, if the speakers show so many; 0 only removes the mean", minimum=0)


def running_scatter(parts: Iterable[tuple[FloatArray, Sequence[str]]], speakers: Collection[str], dim: int) -> Scatter:
    """In one pass over some vectors and their speakers at a time. `speakers` has the speaker of every vector."""
    if dim > MAX_DIM:
        raise InputError(f"LDA and PLDA take up to {MAX_DIM} dimensions, not {dim}; try NAP and the SVM")
    sums = LabelSums(speakers, dim)
    if not 1 < len(sums.rows) < len(speakers):
        raise InputError(
            f"LDA and PLDA need several speakers, some with several vectors; found {len(speakers)} of {len(sums.rows)}"
        )
    # Each vector is taken from an early one of its speaker, so no large squares cancel at the end.
    origins, scatter = np.zeros((len(sums.rows), dim)), np.zeros((dim, dim))
    for vectors, labels in parts:
        rows = sums.rows_of(labels)
        is_new = sums.counts[rows] == 0
        origins[rows[is_new]] = vectors[is_new]
        differences = vectors - origins.take(rows, axis=0)
        sums.add(differences, rows)
        scatter += differences.T @ differences
    if not scatter.any():
        raise InputError("LDA and PLDA need a speaker whose vectors differ")
    return origins + sums.means(), sums.counts, scatter - _weighted_scatter(sums.means(), sums.counts)


def _weighted_scatter(vectors: FloatArray, weights: IntArray) -> FloatArray:
    scaled = vectors * np.sqrt(weights)[:, None]
    return np.asarray(scaled.T @ scaled)


def speaker_scatter(vectors: FloatArray, speakers: Sequence[str]) -> Scatter:
    parts = ((vectors[block], speakers[block]) for block in blocks(len(vectors), SCATTER_ROWS))
    return running_scatter(parts, speakers, vectors.shape[1])


def diagonalise(within: FloatArray, between: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Rows that make `within` the identity and `between` diagonal, and that diagonal, from the largest down."""
    values, directions = np.linalg.eigh(within)
    whitening = (directions / np.sqrt(np.maximum(values, _FLOOR * values[-1]))).T
    ratios, rotation = np.linalg.eigh(whitening @ between @ whitening.T)
    rows = rotation[:, ::-1].T @ whitening
    return rows * np.copysign(1, rows.sum(axis=1, keepdims=True)), np.maximum(ratios[::-1], 0)


def train_lda(vectors: FloatArray, speakers: Sequence[str], settings: LdaSettings) -> FloatArray:
    return lda_of(*speaker_scatter(vectors, speakers), settings)


def lda_of(means: FloatArray, counts: IntArray, scatter: FloatArray, settings: LdaSettings) -> FloatArray:
    """A Kaldi affine transform, (kept, dim + 1), after which the mean is 0 and the within-speaker covariance is I.

    Speakers differ in one direction fewer than their number. Rounding would choose any further ones, so none is kept.
    """
    centre = counts @ means / counts.sum()
    rows: FloatArray = np.eye(len(centre))
    if settings.dim:
        if (dim := min(settings.dim, len(means) - 1, len(centre))) < min(settings.dim, len(centre)):
            log.warning("Using %d LDA directions instead of %d, as there are %d speakers", dim, settings.dim, dim + 1)
        between = _weighted_scatter(means - centre, counts)
        rows = diagonalise(scatter / counts.sum(), between / counts.sum())[0][:dim]
    return np.column_stack([rows, -rows @ centre]).astype(np.float32)


def apply_affine(vectors: FloatArray, lda: FloatArray) -> FloatArray:
    return np.asarray(vectors.astype(np.float64) @ lda[:, :-1].T + lda[:, -1])


def normalise_length(vectors: FloatArray) -> FloatArray:
    """Each row scaled to a mean square of 1, as by Kaldi's ivector-normalize-length."""
    return np.asarray(vectors / np.sqrt(np.square(vectors).mean(axis=1, keepdims=True)).clip(min=1e-30))


def project_to_sphere(vectors: FloatArray, lda: FloatArray) -> FloatArray:
    return normalise_length(apply_affine(vectors, lda))
