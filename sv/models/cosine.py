"""The geometry of speaker embeddings, whose directions matter and whose lengths do not."""

from collections.abc import Sequence

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.models.label_sums import LabelSums

MAX_DIM = 4096  # The transforms are square in it.


def _lengths(vectors: FloatArray) -> FloatArray:
    return np.asarray(np.sqrt(np.einsum("nd,nd->n", vectors, vectors, dtype=np.float64))[:, None])


def on_sphere(vectors: FloatArray, out: FloatArray | None = None) -> FloatArray:
    """The rows at unit length. A row of zeros stays so, and is then like nothing else."""
    units = np.empty(vectors.shape, np.float32) if out is None else out
    np.divide(vectors, _lengths(vectors).clip(min=1e-300), out=units)
    return units


def partial_whitening(vectors: FloatArray, strength: float) -> FloatArray:
    """(I + strength S)^(-1/2), where S is the rows' scatter about zero, scaled to a mean eigenvalue of 1.

    A trait that many voices share, such as gender, says less than a rare one, and this gives it less weight. Unlike a
    full whitening it leaves alone the directions that the data hardly shows, so it is safe with few speakers.
    """
    dim = vectors.shape[1]
    if dim > MAX_DIM:
        raise InputError(f"the cosine back ends take up to {MAX_DIM} dimensions, not {dim}; try NAP and the SVM")
    values, axes = np.linalg.eigh(vectors.T.astype(np.float64) @ vectors)
    gains = (1 + strength * values.clip(min=0) / (values.mean() or 1)) ** -0.5
    return np.asarray((axes * gains) @ axes.T, np.float32)


def joint_whitening(*weighted: tuple[FloatArray, float]) -> FloatArray:
    """`partial_whitening` by several sets of rows, each with its own strength: (I + a S + b C + ...)^(-1/2)."""
    rows = [vectors * (strength**0.5 / (np.linalg.norm(vectors) or 1)) for vectors, strength in weighted]
    return partial_whitening(np.vstack(rows), sum(strength for _, strength in weighted))


def duration_length(embedding: FloatArray, seconds: float, half_seconds: float) -> FloatArray:
    """The embedding at the length sqrt(1 + half_seconds / seconds).

    If its error has a power that falls with the duration, and equals the voice's at `half_seconds`, then its cosine
    with the true speaker is too low by just that factor. Less than a second counts as one.
    """
    return np.asarray(on_sphere(embedding[None])[0] * (1 + half_seconds / max(seconds, 1)) ** 0.5, np.float32)


def nonzero_lengths(vectors: FloatArray, keys: Sequence[str], table: str) -> FloatArray:
    """The length of each row, (rows, 1), to divide it by. A row of zeros is named by its key."""
    if not (lengths := _lengths(vectors)).all():
        key = keys[int(lengths.argmin())]
        raise InputError(f"{table}: {key} has no direction, as it is all zeros or equals the mean")
    return lengths


def label_means(vectors: FloatArray, labels: Sequence[str]) -> FloatArray:
    """(labels in byte order, dim)."""
    sums = LabelSums(labels, vectors.shape[1])
    sums.add(vectors, sums.rows_of(labels))
    return sums.means().astype(np.float32)
