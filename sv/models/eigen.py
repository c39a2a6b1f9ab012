"""The leading eigenvectors of F F', for a matrix F so large that passes over it are what counts.

ARPACK, which is scipy's `eigsh`, passes over F twice for each vector that it tries, at the speed of the memory. The
block Lanczos method here tries many in each pass, at the speed of a matrix product.
"""

from collections.abc import Callable

import numpy as np

from sv.arrays import FloatArray

_BLOCK = 16
_MAX_FORMED = 2500  # Up to so many rows, forming F F' costs less than the passes over F.
# An eigenpair is found once its residual is within this share of its value, or lost in the rounding of the largest.
_TOLERANCE, _ROUNDING = 1e-5, 3e-7


def _orthonormal(block: FloatArray, basis: FloatArray) -> FloatArray:
    """Orthonormal rows that span what the block adds to the basis. The second round mends a block that adds little."""
    for _ in range(2):
        block = np.linalg.qr((block - block @ basis.T @ basis).T)[0].T
    return block


def _lanczos(multiply: Callable[[FloatArray], FloatArray], size: int, count: int) -> tuple[FloatArray, FloatArray]:
    basis: FloatArray = np.zeros((0, size))
    reduced: FloatArray = np.zeros((0, 0))  # The matrix in that basis; only its lower triangle is filled.
    image: FloatArray = np.random.default_rng(0).normal(size=(_BLOCK, size))
    while True:
        block = _orthonormal(image[: size - len(basis)], basis)
        basis, image = np.vstack([basis, block]), multiply(block.astype(np.float32)).astype(np.float64)
        reduced = np.vstack([np.pad(reduced, [(0, 0), (0, len(block))]), image @ basis.T])
        if len(basis) < min(4 * count, size):
            continue
        values, rotation = np.linalg.eigh(reduced)
        values, rotation = values[::-1][:count], rotation[:, ::-1][:, :count].T
        outside = image - reduced[-len(block) :] @ basis  # The images of earlier blocks lie within the basis.
        residuals = np.linalg.norm(rotation[:, -len(block) :] @ outside, axis=1)
        if len(basis) == size or (residuals <= _TOLERANCE * np.abs(values) + _ROUNDING * values[0]).all():
            return values, rotation @ basis


def leading_eigenpairs(factor: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
    """The `count` largest eigenvalues of `factor @ factor.T`, from the top down, and their eigenvectors as rows."""
    size = len(factor)
    if size > max(_MAX_FORMED, 8 * count):
        return _lanczos(lambda block: (factor @ (block @ factor).T).T, size, count)
    matrix = factor @ factor.T
    if size > max(500, 8 * count):
        return _lanczos(lambda block: block @ matrix, size, count)
    values, vectors = np.linalg.eigh(matrix.astype(np.float64))
    return values[::-1][:count], vectors[:, ::-1][:, :count].T
