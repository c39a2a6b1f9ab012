"""One-versus-all linear SVMs, classical and anti-model (Sun et al., eqs. 3 to 5).

A trained SVM is one vector: its weights, then its bias.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sv.arrays import BoolArray, FloatArray, IntArray
from sv.errors import InputError
from sv.models.nap import rows_by_label
from sv.models.smo import solve_dual
from sv.settings import Settings, setting

MAX_VECTORS = 60_000  # Their kernel matrix takes 14 GB.
_TOLERANCE = 1e-5
_FIRST_NEGATIVES = 256
_PRODUCTS_PER_SVM = 1_500_000  # Roughly what one SVM costs without a kernel matrix, in products between vectors.


@dataclass(frozen=True)
class SvmSettings(Settings):
    c: float = setting(1.0, "Cost of a margin error, on a kernel scaled to mean diagonal 1", minimum=1e-6, maximum=1e6)


@dataclass(frozen=True)
class Target:
    """Who a model is, and its rows among the enrolment vectors."""

    speaker: str
    rows: Sequence[int]


def check_count(vectors: int) -> None:
    if vectors > MAX_VECTORS:
        raise InputError(f"{vectors} background and enrolment vectors are over the limit of {MAX_VECTORS}; use fewer")


def targets_of(models: Sequence[str], speaker_of: Mapping[str, str] | None = None) -> dict[str, Target]:
    """Group enrolment rows by their model, in byte order. A model is its own speaker unless `speaker_of` says."""
    rows = rows_by_label(models)
    return {model: Target(speaker_of[model] if speaker_of else model, rows[model]) for model in rows}


class _KernelMatrix:
    """The products between all the vectors, computed beforehand."""

    def __init__(self, matrix: FloatArray) -> None:
        self.size, self._matrix = len(matrix), matrix

    def among(self, rows: IntArray) -> FloatArray:
        return np.asarray(self._matrix[np.ix_(rows, rows)])

    def weighted_sum(self, rows: IntArray, weights: FloatArray) -> FloatArray:
        return np.asarray(weights.astype(np.float32) @ self._matrix[rows])


class _KernelOnDemand:
    """The same products, computed as they are asked for. One SVM needs only a small part of them."""

    def __init__(self, background: FloatArray, enrolment: FloatArray, scale: float) -> None:
        self.size, self._parts, self._scale = len(background) + len(enrolment), (background, enrolment), scale

    def _vectors(self, rows: IntArray) -> FloatArray:
        background, enrolment = self._parts
        vectors, is_enrolled = background[rows.clip(max=len(background) - 1)], rows >= len(background)
        vectors[is_enrolled] = enrolment[rows[is_enrolled] - len(background)]
        return np.asarray(vectors)

    def among(self, rows: IntArray) -> FloatArray:
        vectors = self._vectors(rows)
        return np.asarray(vectors @ vectors.T / self._scale)

    def weighted_sum(self, rows: IntArray, weights: FloatArray) -> FloatArray:
        direction = weights.astype(np.float32) @ self._vectors(rows) / self._scale
        return np.concatenate([part @ direction for part in self._parts])


_Kernel = _KernelMatrix | _KernelOnDemand


def _solve(kernel: _Kernel, positives: IntArray, negatives: BoolArray, c: float) -> tuple[FloatArray, float]:
    """The signed multiplier of every vector, and the bias.

    The solver sees only the negatives nearest the target. Any other that falls inside the margin is added, until
    none does, so the result is the solution of the whole problem.
    """
    waiting = np.flatnonzero(negatives)
    nearness = kernel.weighted_sum(positives, np.ones(len(positives)))[waiting]
    chosen, count = positives, _FIRST_NEGATIVES
    while True:
        order = np.argsort(-nearness, kind="stable")
        chosen, waiting = np.concatenate([chosen, waiting[order[:count]]]), np.sort(waiting[order[count:]])
        signed, bias = solve_dual(kernel.among(chosen), np.arange(len(chosen)) < len(positives), c, _TOLERANCE)
        support, signed = chosen[signed != 0], signed[signed != 0]
        nearness = kernel.weighted_sum(support, signed)[waiting] + bias
        inside = int((nearness > -1 + _TOLERANCE).sum())
        if not inside:
            multipliers = np.zeros(kernel.size)
            multipliers[support] = signed
            return multipliers, bias
        count = min(inside + _FIRST_NEGATIVES // 4, len(chosen))  # Some near misses too, to save a round.


class SvmTrainer:
    """Trains any number of SVMs against one background, whose kernel matrix is computed at most once.

    The kernel is centred and scaled on the background alone, so a classical SVM does not depend on who else enrols.

    Args:
        background: (recordings, dim). Centred in place.
        speakers: Who speaks in each background recording. A target's own are never among its negatives.
    """

    def __init__(self, background: FloatArray, speakers: Sequence[str], settings: SvmSettings) -> None:
        self._c, self._speakers = settings.c, list(speakers)
        self._centre = background.mean(axis=0, dtype=np.float64).astype(np.float32)
        background -= self._centre
        self._background = background
        self._matrix = np.zeros((0, 0), np.float32)
        self._scale = float(np.vecdot(background, background).mean(dtype=np.float64))
        if not self._scale > 0:
            raise InputError("the SVM background needs at least two different vectors")

    def _room_for(self, size: int) -> FloatArray:
        """A square matrix that starts with the background's kernel."""
        check_count(size)
        count = len(self._background)
        if not len(self._matrix):
            self._matrix = np.zeros((size, size), np.float32)
            np.matmul(self._background, self._background.T, out=self._matrix[:count, :count])
            self._matrix[:count] /= self._scale
        elif len(self._matrix) < size:
            self._matrix = np.pad(self._matrix[:count, :count], (0, size - count))
        return self._matrix[:size, :size]

    def _kernel_with(self, enrolment: FloatArray, targets: Sequence[Target], anti: bool) -> _Kernel:
        """The kernel of the background followed by the enrolment. Classical SVMs need only each target's own block."""
        count = len(self._background)
        if not len(self._matrix) and len(targets) * _PRODUCTS_PER_SVM < count**2:
            return _KernelOnDemand(self._background, enrolment, self._scale)
        kernel = self._room_for(count + len(enrolment))
        np.divide(enrolment @ self._background.T, self._scale, out=kernel[count:, :count])
        kernel[:count, count:] = kernel[count:, :count].T
        if anti:
            np.divide(enrolment @ enrolment.T, self._scale, out=kernel[count:, count:])
        for target in () if anti else targets:
            vectors = enrolment[target.rows]
            kernel[count:, count:][np.ix_(target.rows, target.rows)] = vectors @ vectors.T / self._scale
        return _KernelMatrix(kernel)

    def _solve_all(
        self, kernel: _Kernel, owners: Sequence[str], targets: Sequence[Target], enrolment: FloatArray | None
    ) -> FloatArray:
        """Each SVM collapsed to its weights and bias (eq. 4). The negatives are the rows that others own."""
        count = len(self._background)
        names, codes = np.unique(owners, return_inverse=True)
        multipliers, biases = np.zeros((len(targets), kernel.size), np.float32), np.zeros(len(targets))
        for index, target in enumerate(targets):
            negatives = (names != target.speaker)[codes]
            if not negatives.any():
                raise InputError(f"the SVM background has no speaker other than {target.speaker}")
            positives = np.asarray(target.rows) + (0 if enrolment is None else count)
            multipliers[index], biases[index] = _solve(kernel, positives, negatives, self._c)
        multipliers /= self._scale
        weights = multipliers[:, :count] @ self._background
        if enrolment is not None:
            weights += multipliers[:, count:] @ enrolment
        biases -= np.einsum("md,d->m", weights, self._centre, dtype=np.float64)
        return np.column_stack([weights, biases.astype(np.float32)])

    def train(self, enrolment: FloatArray, targets: Sequence[Target], *, anti: bool = False) -> list[FloatArray]:
        """The classical SVMs (eq. 3) and then, if asked, the anti-model SVMs (eq. 5). Each is (targets, dim + 1).

        Args:
            enrolment: (recordings, dim). Centred in place.
        """
        enrolment -= self._centre
        kernel = self._kernel_with(enrolment, targets, anti)
        svms = [self._solve_all(kernel, self._speakers, targets, enrolment)]
        if anti:
            speaker_of = {row: target.speaker for target in targets for row in target.rows}
            owners = self._speakers + [speaker_of[row] for row in range(len(enrolment))]
            svms.append(self._solve_all(kernel, owners, targets, enrolment))
        return svms

    def train_cohort(self, targets: Sequence[Target]) -> FloatArray:
        """Classical SVMs whose targets' rows are in the background itself."""
        return self._solve_all(_KernelMatrix(self._room_for(len(self._background))), self._speakers, targets, None)


def svm_scores(svms: FloatArray, vectors: FloatArray) -> FloatArray:
    """The signed margins, (models, vectors) (eq. 4). SVMs trained after NAP need no projection of what they score."""
    return svms[:, :-1] @ vectors.T + svms[:, -1:]
