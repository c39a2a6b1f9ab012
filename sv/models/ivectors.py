"""The i-vector model (Dehak et al., 2011) and its training by EM, in the form that Kaldi stores.

Gaussian i has the mean M_i w in an utterance whose hidden vector is w. The prior of w has unit covariance, and a mean
that is `offset` in the first dimension and 0 in the others. An i-vector is the posterior mean of w, less that mean.

An utterance enters as its statistics, (Gaussians, 1 + dim): each Gaussian's occupancy, then its sum of frames.
Utterances are taken in batches, which turns the costly sums over Gaussians into matrix products in float32.
"""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import islice
from typing import TypeVar

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.models.gmm import Accumulator, DiagGmm
from sv.settings import Settings, setting

log = logging.getLogger(__name__)

T = TypeVar("T")

_BATCH = 128
_MAX_VALUES = 1 << 30  # Of the triangles of all Gaussians, which training holds twice.
_FIRST_OFFSET, _FIRST_SPREAD = 100.0, 0.3
_INERTIA = 0.01  # The frames that a Gaussian's present M is worth, so that one without any keeps it.


@dataclass(frozen=True)
class IvectorSettings(Settings):
    ivector_dim: int = setting(200, "Dimension of the i-vectors", minimum=2, maximum=2000)
    shrink: bool = setting(False, "Lower it to half of the UBM's number of mean values")
    num_iters: int = setting(5, "EM iterations of the extractor", minimum=0, maximum=1000)
    seed: int = setting(0, "Seed of the first model", minimum=0)


def utterance_stats(ubm: DiagGmm, frames: FloatArray) -> FloatArray:
    stats = Accumulator(ubm).add(frames).stats()
    return np.column_stack([stats.occupancies, stats.sums]).astype(np.float32)


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, _BATCH)):
        yield batch


def _pack(symmetric: FloatArray) -> FloatArray:
    """The upper triangle, column by column."""
    from scipy.linalg import lapack

    return np.asarray(lapack.dtrttp(symmetric)[0])


def _unpack(triangle: FloatArray, size: int) -> FloatArray:
    """Only the upper triangle is filled, which is all that LAPACK reads."""
    from scipy.linalg import lapack

    return np.asarray(lapack.dtpttr(size, triangle)[0])


def _solve(upper: FloatArray, right: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The Cholesky factor of a positive definite matrix, which is overwritten, and the solution."""
    from scipy.linalg import lapack

    factor, solution, failed = lapack.dposv(upper, right, overwrite_a=True)
    if failed or not np.isfinite(solution).all():
        raise InputError("the statistics do not suit the i-vector extractor; use the features that it was trained on")
    return factor, solution


@dataclass(frozen=True, eq=False)
class IvectorExtractor:
    """Weights (Gaussians,), the M of each Gaussian (Gaussians, dim, rank), and precisions (Gaussians, dim, dim)."""

    weights: FloatArray
    loadings: FloatArray
    precisions: FloatArray
    offset: float

    @property
    def rank(self) -> int:
        return int(self.loadings.shape[2])

    @property
    def stats_shape(self) -> tuple[int, int]:
        return len(self.loadings), 1 + self.loadings.shape[1]

    @cached_property
    def means(self) -> FloatArray:
        return self.offset * self.loadings[:, :, 0]

    @cached_property
    def _terms(self) -> tuple[FloatArray, FloatArray]:
        """For each Gaussian, precision times M, and the triangle of M' times that."""
        linear = np.empty(self.loadings.shape, np.float32)
        quadratic = np.empty((len(linear), self.rank * (self.rank + 1) // 2), np.float32)
        triangle = np.flatnonzero(np.tri(self.rank))
        for index, (loading, precision) in enumerate(zip(self.loadings, self.precisions, strict=True)):
            linear[index] = precision @ loading
            (loading.T.astype(np.float32) @ linear[index]).take(triangle, out=quadratic[index], mode="clip")
        return linear.reshape(-1, self.rank), quadratic

    def centre(self, stats: FloatArray) -> tuple[FloatArray, FloatArray]:
        """A batch's occupancies, (utterances, Gaussians), and its sums about the means, (utterances, Gaussians dim)."""
        centred = stats[:, :, 1:] - stats[:, :, :1] * self.means.astype(np.float32)
        return np.ascontiguousarray(stats[:, :, 0]), centred.reshape(len(stats), -1)

    def posteriors(self, occupancies: FloatArray, centred: FloatArray) -> Iterator[tuple[FloatArray, FloatArray]]:
        """For each utterance, the Cholesky factor of its posterior precision, and its i-vector."""
        linear, quadratic = self._terms
        for triangle, right in zip(occupancies @ quadratic, centred @ linear, strict=True):
            precision = _unpack(triangle, self.rank)
            precision[np.diag_indices(self.rank)] += 1
            yield _solve(precision, right)

    def extract(self, stats: FloatArray) -> FloatArray:
        """(utterances, rank), from the statistics of a batch."""
        return np.array([ivector for _, ivector in self.posteriors(*self.centre(stats))], np.float32)


def initial_extractor(ubm: DiagGmm, settings: IvectorSettings) -> IvectorExtractor:
    """The UBM's means and variances, with small random directions."""
    rank = min(settings.ivector_dim, max(ubm.means.size // 2, 1)) if settings.shrink else settings.ivector_dim
    if rank < settings.ivector_dim:
        log.warning("Using i-vectors of %d dimensions instead of %d, as the UBM is small", rank, settings.ivector_dim)
    if rank > ubm.means.size or ubm.size * rank * (rank + 1) // 2 > _MAX_VALUES:
        raise InputError(f"--ivector-dim={rank} is too large for {ubm.size} Gaussians of dimension {ubm.dim}")
    loadings = np.random.default_rng(settings.seed).standard_normal((ubm.size, ubm.dim, rank))
    loadings *= _FIRST_SPREAD * np.sqrt(ubm.variances / rank)[:, :, None]
    loadings[:, :, 0] = ubm.means / _FIRST_OFFSET
    return IvectorExtractor(ubm.weights, loadings, np.eye(ubm.dim) / ubm.variances[:, :, None], _FIRST_OFFSET)


@dataclass(eq=False)
class IvectorSums:
    """What one EM iteration sums over utterances. Below, v is an i-vector and F an utterance's centred sums.

    Attributes:
        first: Of (1, v) times the occupancy of each Gaussian, (Gaussians + 1, 1 + rank). The last row takes each
            utterance once.
        second: Likewise of the triangle of E[v v'].
        cross: Of F times (1, v), (Gaussians dim, 1 + rank).
    """

    first: FloatArray
    second: FloatArray
    cross: FloatArray

    @staticmethod
    def shapes(model: IvectorExtractor) -> list[tuple[int, int]]:
        size, dim, rank = model.loadings.shape
        return [(size + 1, 1 + rank), (size + 1, rank * (rank + 1) // 2), (size * dim, 1 + rank)]

    @property
    def parts(self) -> list[FloatArray]:
        return [getattr(self, field.name) for field in fields(self)]

    @property
    def frames(self) -> float:
        return float(self.first[:-1, 0].sum())

    def add(self, other: "IvectorSums") -> None:
        for total, part in zip(self.parts, other.parts, strict=True):
            total += part


def accumulate(model: IvectorExtractor, utterances: Iterable[FloatArray]) -> tuple[IvectorSums, float]:
    """The E step, and the log likelihood that the i-vectors gain over the model's plain means."""
    from scipy.linalg import blas, lapack

    sums, gain = IvectorSums(*(np.zeros(shape, np.float32) for shape in IvectorSums.shapes(model))), 0.0
    for batch in batches(utterances):
        occupancies, centred = model.centre(np.stack(batch, dtype=np.float32))
        first = np.ones((len(batch), 1 + model.rank), np.float32)
        second = np.empty((len(batch), sums.second.shape[1]), np.float32)
        for row, (factor, ivector) in enumerate(model.posteriors(occupancies, centred)):
            gain += np.square(blas.dtrmv(factor, ivector)).sum() / 2 - np.log(np.diagonal(factor)).sum()
            covariance = lapack.dpotri(factor, overwrite_c=True)[0]
            first[row, 1:], second[row] = ivector, _pack(blas.dsyr(1, ivector, a=covariance, overwrite_a=True))
        weights = np.column_stack([occupancies, first[:, 0]])
        for total, left, right in zip(sums.parts, (weights, weights, centred), (first, second, first), strict=True):
            blas.sgemm(1, right.T, left.T, 1, total.T, trans_b=True, overwrite_c=True)  # total += left.T @ right
    return sums, gain


def _standardising(mean: FloatArray, covariance: FloatArray) -> tuple[FloatArray, float]:
    """A matrix that takes a prior of Kaldi's form to this mean and covariance, and the offset of that prior."""
    values, directions = np.linalg.eigh(covariance, "U")
    root = (directions * np.sqrt(values)) @ directions.T
    whitened = np.linalg.solve(root, mean)
    offset = float(np.linalg.norm(whitened))
    whitened[0] += offset  # The reflection along this takes the first axis to minus the mean, and is well conditioned.
    root -= np.outer(root @ whitened, 2 * whitened / (whitened @ whitened))
    root[:, 0] *= -1
    return root, offset


def update(model: IvectorExtractor, sums: IvectorSums) -> IvectorExtractor:
    """The M step, then the change of basis that makes the prior fit the i-vectors. Precisions stay as they are."""
    size, dim, rank = model.loadings.shape
    if not (count := float(sums.first[-1, 0])):
        raise InputError("the statistics hold no utterance")
    first, loadings = sums.first.astype(np.float64), np.empty_like(model.loadings)
    mean = first[-1, 1:] / count
    covariance = _unpack(sums.second[-1], rank) / count - np.outer(mean, mean)
    mean[0] += model.offset
    basis, offset = _standardising(mean, covariance)
    for index, cross in enumerate(sums.cross.reshape(size, dim, -1)):
        # The sums are about the prior's mean, which keeps them small. Here, in float64, they become sums of w.
        occupancy, total = first[index, 0], first[index, 1:]
        second = _unpack(sums.second[index], rank)
        second[0] += model.offset * total
        total[0] += model.offset * occupancy
        second[0, 0] += model.offset * total[0]
        second[np.diag_indices(rank)] += _INERTIA
        right = cross[:, 1:] + np.outer(model.means[index], total) + _INERTIA * model.loadings[index]
        right[:, 0] += model.offset * cross[:, 0].astype(np.float64)
        loadings[index] = _solve(second, right.T)[1].T @ basis
    return IvectorExtractor(model.weights, loadings, model.precisions, offset)
