"""The files of adapted models, the parameters of back ends, and calibrations."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.kaldi.objects import read_matrix, write_matrix
from sv.io.kaldi.plda_file import read_plda, write_plda
from sv.io.kaldi.tables import open_lookup
from sv.io.streams import Name
from sv.io.text import read_json, write_json
from sv.models.gmm import DiagGmm
from sv.models.plda import Plda
from sv.scoring.calibration import Calibration

_CALIBRATION = "sv-calibration", 1


def _checked_means(rspecifier: str, key: str, matrix: FloatArray, ubm: DiagGmm) -> FloatArray:
    if matrix.shape != ubm.means.shape:
        raise InputError(
            f"{rspecifier}: {key} has {len(matrix)} means of dimension {matrix.shape[1]}, "
            f"but the UBM has {ubm.size} Gaussians of dimension {ubm.dim}"
        )
    return matrix


@contextmanager
def open_means(rspecifier: str, ubm: DiagGmm) -> Iterator[Callable[[Sequence[str]], FloatArray]]:
    """Yield a function from some keys to their adapted means, (models, Gaussians, dim)."""
    with open_lookup(rspecifier, 2) as table:
        if not table:
            raise InputError(f"{rspecifier}: found no models")
        yield lambda keys: np.stack([_checked_means(rspecifier, key, table[key], ubm) for key in keys])


def read_anchors(rspecifier: str, ubm: DiagGmm) -> FloatArray:
    """The matrices of all models, in byte order: either their means, or their weights, means and variances."""
    with open_lookup(rspecifier, 2) as table:
        matrices = {key: table[key] for key in sorted(table)}
    if not matrices:
        raise InputError(f"{rspecifier}: found no models")
    if {matrix.shape for matrix in matrices.values()} != {ubm.as_matrix().shape}:
        return np.stack([_checked_means(rspecifier, key, matrix, ubm) for key, matrix in matrices.items()])
    for key, matrix in matrices.items():
        mixture = DiagGmm.from_matrix(matrix)
        if mixture.weights.min() < 0 or mixture.variances.min() <= 0:
            raise InputError(f"{rspecifier}: {key} is no mixture: it has a negative weight or a variance of 0 or less")
    return np.stack(list(matrices.values()))


def read_nap(name: Name) -> FloatArray:
    """(rank, dim) with orthonormal rows. Of rank 0, it has no dimension either."""
    nap = read_matrix(name).astype(np.float32)
    if not np.allclose(nap @ nap.T, np.eye(len(nap)), atol=1e-3):
        raise InputError(f"{name} is not a NAP matrix: its rows are not orthonormal")
    return nap


def nap_dim(nap: FloatArray) -> int | None:
    """The dimension that vectors must have for it."""
    return nap.shape[1] if len(nap) else None


def parameter_file(name: str) -> str:
    """A back end's parameter is stored as a matrix, unless Kaldi has an object for it."""
    return name if name == "plda" else f"{name}.mat"


def read_parameter(path: Path) -> FloatArray:
    if path.name == "plda":
        return read_plda(path).as_matrix()
    return read_nap(path) if path.parent.name == "nap" else read_matrix(path)


def write_parameter(path: Path, values: FloatArray) -> None:
    if path.name == "plda":
        write_plda(path, Plda.from_matrix(values))
    else:
        write_matrix(path, values)


def write_calibration(name: Name, calibration: Calibration) -> None:
    write_json(name, *_CALIBRATION, {"weights": calibration.weights, "offset": calibration.offset})


def read_calibration(name: Name) -> Calibration:
    document = read_json(name, *_CALIBRATION)
    try:
        return Calibration(tuple(map(float, document["weights"])), float(document["offset"]))
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{name}: damaged; it needs numbers under 'weights' and 'offset'") from None
