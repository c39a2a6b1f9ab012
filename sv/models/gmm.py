"""Diagonal Gaussian mixtures: likelihoods, Baum-Welch statistics and MAP adaptation."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.settings import Settings, setting

MIN_POSTERIOR = 1e-5
_FLOAT32_FRAMES = 4096  # The most that are summed in single precision.
_BLOCK_VALUES = 1 << 18  # A block of float32 scores that stays in the processor's cache.


def padded(count: int) -> int:
    """The next multiple of 16. SIMD takes 16 values as quickly as one, but what is left over it takes one by one."""
    return -(-count // 16) * 16


def aligned(shape: Sequence[int], value: float) -> FloatArray:
    """A float32 array that starts where a cache line does. SIMD reads one twice as fast as any other."""
    size = math.prod(shape)
    room = np.full(size + 16, value, np.float32)
    return room[-room.ctypes.data % 64 // 4 :][:size].reshape(shape)


@dataclass(frozen=True, eq=False)
class DiagGmm:
    """Weights (Gaussians,), means and variances (Gaussians, dim).

    Frames are scored in float32, after subtracting the mixture's overall mean to keep their squares small.
    """

    weights: FloatArray
    means: FloatArray
    variances: FloatArray

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def dim(self) -> int:
        return int(self.means.shape[1])

    def as_matrix(self) -> FloatArray:
        """A row for each Gaussian: its weight, its mean and its variances."""
        return np.column_stack([self.weights, self.means, self.variances])

    @classmethod
    def from_matrix(cls, matrix: FloatArray) -> "DiagGmm":
        return cls(matrix[:, 0], *np.hsplit(matrix[:, 1:], 2))

    @cached_property
    def centre(self) -> FloatArray:
        return (self.weights @ self.means).astype(np.float32)

    def expand(self, frames: FloatArray) -> FloatArray:
        """Each frame as 1, x and x squared about the centre, in which a log density is linear. Zeros pad the rows."""
        if frames.shape[1:] != (self.dim,):
            raise InputError(f"the mixture has dimension {self.dim}, but the frames have {frames.shape[-1]}")
        powers = aligned((len(frames), padded(1 + 2 * self.dim)), 0)
        linear = np.subtract(frames, self.centre, dtype=np.float32)
        powers[:, 0], powers[:, 1 : 1 + self.dim] = 1, linear
        powers[:, 1 + self.dim : 1 + 2 * self.dim] = linear * linear
        return powers

    @cached_property
    def _coefficients(self) -> FloatArray:
        means = self.means - self.centre
        spread = np.log(2 * np.pi * self.variances) + means**2 / self.variances
        constants = np.log(np.maximum(self.weights, 1e-30)) - 0.5 * spread.sum(axis=1)
        return np.vstack([constants, (means / self.variances).T, -0.5 / self.variances.T], dtype=np.float32)

    def scores(self, powers: FloatArray) -> FloatArray:
        """The weighted log densities of expanded frames, (frames, Gaussians)."""
        return powers[:, : 1 + 2 * self.dim] @ self._coefficients

    def log_likelihood(self, frames: FloatArray) -> FloatArray:
        """The log density of each frame."""
        parts = [log_sum_exp(self.scores(self.expand(block))) for block in blocks(frames, self.size)]
        return np.concatenate(parts)


def blocks(frames: FloatArray, values_per_frame: int, values: int = _BLOCK_VALUES) -> Iterator[FloatArray]:
    """Cut frames into near-equal blocks whose scores take at most about `values` numbers."""
    yield from np.array_split(frames, min(len(frames), -(-len(frames) * values_per_frame // values)) or 1)


def log_sum_exp(scores: FloatArray) -> FloatArray:
    """Of each row. Overwrites `scores`."""
    top = scores.max(axis=1, keepdims=True)
    scores -= top
    np.clip(scores, -60, 0, out=scores)  # Denormal results would be slow, and add nothing.
    np.exp(scores, out=scores)
    ones = np.ones(scores.shape[1], scores.dtype)  # A product adds several times faster than `sum`.
    total: FloatArray = np.log(scores @ ones) + top[:, 0]
    return total


@dataclass(eq=False)
class Stats:
    """Baum-Welch statistics in float64: occupancies (Gaussians,), sums of x and of x squared (Gaussians, dim)."""

    occupancies: FloatArray
    sums: FloatArray
    squares: FloatArray

    def __add__(self, other: "Stats") -> "Stats":
        return Stats(self.occupancies + other.occupancies, self.sums + other.sums, self.squares + other.squares)


class Accumulator:
    """Gathers statistics utterance by utterance, in memory that does not grow.

    Blocks never span two utterances, so the totals do not depend on how a corpus is cut into jobs.
    """

    def __init__(self, gmm: DiagGmm) -> None:
        self.gmm = gmm
        self.frames = 0
        self.log_likelihood = 0.0
        self._totals = np.zeros((gmm.size, 1 + 2 * gmm.dim))

    def add(self, frames: FloatArray) -> "Accumulator":
        """Posteriors under `MIN_POSTERIOR` are dropped, which turns the second matrix product into a sparse one."""
        from sv.models import gmm_loops as loops

        gmm, reach = self.gmm, -np.log(MIN_POSTERIOR)
        for run in blocks(frames, 1, _FLOAT32_FRAMES):
            totals = aligned((gmm.size, padded(1 + 2 * gmm.dim)), 0)
            for block in blocks(run, gmm.size):
                powers = gmm.expand(block)
                self.log_likelihood += loops.accumulate(gmm.scores(powers), powers, reach, totals)
            self._totals += totals[:, : 1 + 2 * gmm.dim]
        if not np.isfinite(self.log_likelihood):
            raise InputError("the likelihoods are not finite; the features are too large")
        self.frames += len(frames)
        return self

    def stats(self) -> Stats:
        occupancies, sums, squares = np.split(self._totals, [1, 1 + self.gmm.dim], axis=1)
        centre = self.gmm.centre.astype(np.float64)
        return Stats(
            occupancies[:, 0].copy(), sums + occupancies * centre, squares + (2 * sums + occupancies * centre) * centre
        )


@dataclass(frozen=True)
class MapSettings(Settings):
    relevance: float = setting(16.0, "Relevance factor: the frames that the UBM mean is worth", minimum=1e-3)


def adapt_means(ubm: DiagGmm, stats: Stats, settings: MapSettings) -> FloatArray:
    """MAP estimate of the means, (Gaussians, dim). Weights and variances stay the UBM's."""
    return np.asarray((stats.sums + settings.relevance * ubm.means) / (stats.occupancies + settings.relevance)[:, None])


def adapt_fully(ubm: DiagGmm, stats: Stats, settings: MapSettings) -> DiagGmm:
    """MAP estimate of weights, means and variances, with one relevance factor (Reynolds, Quatieri and Dunn, 2000)."""
    counts = stats.occupancies + settings.relevance
    kept = settings.relevance / counts  # The UBM's share of each Gaussian.
    weights = (1 - kept) * stats.occupancies / stats.occupancies.sum() + kept * ubm.weights
    means = adapt_means(ubm, stats, settings)
    squares = (stats.squares + settings.relevance * (ubm.variances + ubm.means**2)) / counts[:, None]
    variances = np.maximum(squares - means**2, kept[:, None] * ubm.variances)  # Only rounding can go below that.
    return DiagGmm(weights / weights.sum(), means, variances)


@dataclass(frozen=True)
class ScopeSettings(Settings):
    map: str = setting("means", "What MAP adapts; full is weights, means and variances", choices=("means", "full"))


def adapt_to(ubm: DiagGmm, utterances: Iterable[FloatArray], settings: MapSettings, full: bool = False) -> FloatArray:
    """The means adapted to several utterances taken together or, if `full`, the whole mixture's matrix. In float32."""
    stats = reduce(Accumulator.add, utterances, Accumulator(ubm)).stats()
    model = adapt_fully(ubm, stats, settings).as_matrix() if full else adapt_means(ubm, stats, settings)
    return model.astype(np.float32)
