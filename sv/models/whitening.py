"""Whitening of anchor vectors, whose scores on similar anchors rise and fall together."""

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError

_SMOOTHING = 0.03  # Added to every eigenvalue, as a share of their mean.


def train_whitening(vectors: FloatArray, own: BoolArray) -> FloatArray:
    """A Kaldi affine transform, (dim, dim + 1), that centres and decorrelates the vectors without rotating them.

    Args:
        vectors: (recordings, dim).
        own: True where a score is that of the recording's own speaker. No stranger would score so high, so it is
            replaced by what the recording's other scores suggest.
    """
    if own.all(axis=0).any() or own.all(axis=1).any():
        raise InputError("whitening needs vectors of several speakers, with several anchors")
    mean = vectors.mean(axis=0, where=~own, dtype=np.float64)
    centred = vectors - mean
    centred = np.where(own, centred.mean(axis=1, where=~own, keepdims=True), centred)
    values, directions = np.linalg.eigh(centred.T @ centred / len(centred))
    if not values[-1] > 0:
        raise InputError("whitening needs vectors that differ")
    matrix = (directions / np.sqrt(values + _SMOOTHING * values.mean())) @ directions.T
    return np.column_stack([matrix, -matrix @ mean]).astype(np.float32)


def apply_affine(transform: FloatArray | None, vector: FloatArray) -> FloatArray:
    """Transform one vector; with no transform, return it as it is."""
    if transform is None:
        return vector
    return np.asarray(transform @ np.append(vector, 1.0), np.float32)
