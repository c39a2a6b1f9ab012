"""The files of adapted models, NAP matrices and calibrations."""

from collections.abc import Sequence

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.objects import read_matrix
from sv.io.streams import Name
from sv.io.tables import read_arrays
from sv.io.text import read_json, write_json
from sv.models.gmm import DiagGmm
from sv.scoring.calibration import Calibration

_CALIBRATION = "sv-calibration", 1


def read_means(rspecifier: str, ubm: DiagGmm, keys: Sequence[str] | None = None) -> FloatArray:
    """(models, Gaussians, dim): the adapted means of `keys`, or of all models in byte order of their keys."""
    means = dict(read_arrays(rspecifier, ndim=2, dim=ubm.dim, keys=keys))
    for key, matrix in means.items():
        if len(matrix) != ubm.size:
            raise InputError(f"{rspecifier}: {key} has {len(matrix)} means, but the UBM has {ubm.size} Gaussians")
    if not means:
        raise InputError(f"{rspecifier}: found no models")
    return np.stack([means[key] for key in keys or sorted(means)])


def read_nap(name: Name) -> FloatArray:
    """(rank, dim) with orthonormal rows. Of rank 0, it has no dimension either."""
    nap = read_matrix(name).astype(np.float32)
    if not np.allclose(nap @ nap.T, np.eye(len(nap)), atol=1e-3):
        raise InputError(f"{name} is not a NAP matrix: its rows are not orthonormal")
    return nap


def nap_dim(nap: FloatArray) -> int | None:
    """The dimension that vectors must have for it."""
    return nap.shape[1] if len(nap) else None


def write_calibration(name: Name, calibration: Calibration) -> None:
    write_json(name, *_CALIBRATION, {"weights": calibration.weights, "offset": calibration.offset})


def read_calibration(name: Name) -> Calibration:
    document = read_json(name, *_CALIBRATION)
    try:
        return Calibration(tuple(map(float, document["weights"])), float(document["offset"]))
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{name}: damaged; it needs numbers under 'weights' and 'offset'") from None
