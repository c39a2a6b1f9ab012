"""One-versus-all linear SVMs, classical and anti-model (Sun et al., eqs. 3 to 5).

A trained SVM is one vector: its weights, then its bias.
"""

import logging
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from sv.arrays import BoolArray, FloatArray, IntArray
from sv.errors import InputError
from sv.models.kernel import Kernel, KernelOnDemand, TiledKernel, runs
from sv.models.nap import rows_by_label
from sv.settings import Settings, setting

log = logging.getLogger(__name__)

MAX_VECTORS = 60_000  # Their kernel matrix takes 14 GB.
_TOLERANCE = 1e-5
# No signal interrupts the solver, so it must stop soon. A step visits every vector, and this is about a second's worth.
_MAX_VISITS, _MIN_STEPS_PER_VECTOR = 200_000_000, 10
_FIRST_NEGATIVES, _NEGATIVES_PER_POSITIVE = 256, 6  # About what an SVM has as support vectors, and a few more.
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


def needs_matrix(targets: int, background: int) -> bool:
    """Whether so many SVMs repay the kernel matrix of a background of this size."""
    return targets * _PRODUCTS_PER_SVM >= background**2


def targets_of(models: Sequence[str], speaker_of: Mapping[str, str] | None = None) -> dict[str, Target]:
    """Group enrolment rows by their model, in byte order. A model is its own speaker unless `speaker_of` says."""
    rows = rows_by_label(models)
    return {model: Target(speaker_of[model] if speaker_of else model, rows[model]) for model in rows}


@dataclass(frozen=True)
class _Solution:
    """The ascending rows of an SVM's support vectors, their signed multipliers, and its bias."""

    support: IntArray
    multipliers: FloatArray
    bias: float
    converged: bool


def _fit(kernel: Kernel, rows: IntArray, positives: IntArray, c: float) -> _Solution:
    """The SVM of some ascending rows alone."""
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    steps = max(_MAX_VISITS // max(len(rows), _FIRST_NEGATIVES), _MIN_STEPS_PER_VECTOR * len(rows))
    with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
        warnings.simplefilter("ignore", ConvergenceWarning)
        svm = SVC(C=c, kernel="precomputed", tol=_TOLERANCE, max_iter=steps)
        svm.fit(kernel.among(rows), np.isin(rows, positives))
    order = np.argsort(svm.support_)
    return _Solution(rows[svm.support_[order]], svm.dual_coef_[0, order], float(svm.intercept_[0]), not svm.fit_status_)


def _solve(kernel: Kernel, positives: IntArray, negatives: BoolArray, c: float) -> _Solution:
    """One SVM, from the ascending rows of its positives and a mask over the kernel's first rows.

    The solver sees only the negatives nearest the target. Any other that falls inside the margin is added, until
    none does, so the result is the solution of the whole problem.
    """
    waiting = np.flatnonzero(negatives)
    nearness = kernel.weighted_sum(positives, np.ones(len(positives)), len(negatives))[waiting]
    chosen, count = positives, _FIRST_NEGATIVES + _NEGATIVES_PER_POSITIVE * len(positives)
    while True:
        nearest = np.argpartition(-nearness, min(count, len(waiting)) - 1)[:count]
        chosen, waiting = np.sort(np.concatenate([chosen, waiting[nearest]])), np.delete(waiting, nearest)
        solution = _fit(kernel, chosen, positives, c)
        nearness = kernel.weighted_sum(solution.support, solution.multipliers, len(negatives))[waiting] + solution.bias
        inside = int((nearness > -1 + _TOLERANCE).sum())
        if not inside:
            return solution
        count = min(inside + len(chosen) // 4, len(chosen))  # Some near misses too, to save a round.


class SvmTrainer:
    """Trains any number of SVMs against one background, whose kernel matrix is computed at most once.

    The kernel is centred and scaled on the background alone, so a classical SVM does not depend on who else enrols.

    Args:
        background: (recordings, dim). Centred in place.
        speakers: Who speaks in each background recording. A target's own are never among its negatives.

    Attributes:
        background_kernel: None until it is needed. A caller that has it may set it.
    """

    def __init__(self, background: FloatArray, speakers: Sequence[str], settings: SvmSettings) -> None:
        self._c, self._speakers = settings.c, list(speakers)
        self._centre = background.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.background = self.centred(background)
        self.background_kernel: TiledKernel | None = None
        self._scale = float(np.vecdot(background, background).mean(dtype=np.float64))
        if not self._scale > 0:
            raise InputError("the SVM background needs at least two different vectors")

    def centred(self, vectors: FloatArray) -> FloatArray:
        """Less the background's mean, in place."""
        vectors -= self._centre
        return vectors

    def products(self, left: FloatArray, right: FloatArray) -> FloatArray:
        """A tile of the kernel, from two sets of centred vectors."""
        tile: FloatArray = left @ right.T
        tile /= self._scale
        return tile

    def _background_kernel(self) -> TiledKernel:
        if not self.background_kernel:
            check_count(len(self.background))
            self.background_kernel = TiledKernel([[self.products(self.background, self.background)]])
        return self.background_kernel

    def _kernel_with(self, enrolment: FloatArray, targets: Sequence[Target], anti: bool) -> Kernel:
        """The kernel of the background followed by the enrolment. Classical SVMs need only each target's own block."""
        count = len(self.background)
        if not self.background_kernel and not needs_matrix(len(targets), count):
            return KernelOnDemand(self.background, enrolment, self._scale)
        check_count(count + len(enrolment))
        own = self.products(enrolment, enrolment) if anti else np.zeros((len(enrolment),) * 2, np.float32)
        for target in () if anti else targets:
            vectors = enrolment[target.rows]
            own[np.ix_(target.rows, target.rows)] = self.products(vectors, vectors)
        return self._background_kernel().extended(self.products(enrolment, self.background), own)

    def _solve_all(
        self, kernel: Kernel, owners: Sequence[str], targets: Sequence[Target], first_row: int
    ) -> Iterator[_Solution]:
        """The negatives are the rows that others own. A target's rows count from `first_row`."""
        names, codes = np.unique(owners, return_inverse=True)
        for target in targets:
            negatives = (names != target.speaker)[codes]
            if not negatives.any():
                raise InputError(f"the SVM background has no speaker other than {target.speaker}")
            solution = _solve(kernel, np.sort(target.rows) + first_row, negatives, self._c)
            if not solution.converged:
                log.warning("The SVM of %s did not converge, so it is approximate; lower C", target.speaker)
            yield solution

    def _collapse(self, solutions: Sequence[_Solution], enrolment: Iterable[FloatArray]) -> FloatArray:
        """Each SVM as its weights and bias (eq. 4), in one pass over the background and the runs of the enrolment."""
        models = np.repeat(np.arange(len(solutions)), [len(solution.support) for solution in solutions])
        rows = np.concatenate([solution.support for solution in solutions])
        multipliers = np.concatenate([solution.multipliers for solution in solutions]) / self._scale
        svms, start = np.zeros((len(solutions), len(self._centre) + 1), np.float32), 0
        for vectors in chain([self.background], enrolment):
            within = (start <= rows) & (rows < start + len(vectors))
            used, places = np.unique(models[within], return_inverse=True)
            dense = np.zeros((len(used), len(vectors)), np.float32)
            dense[places, rows[within] - start] = multipliers[within]
            for model, weights in zip(used, dense @ vectors, strict=True):
                svms[model, :-1] += weights
            start += len(vectors)
        offsets = np.einsum("md,d->m", svms[:, :-1], self._centre, dtype=np.float64)
        svms[:, -1] = [solution.bias for solution in solutions] - offsets
        return svms

    def train_on(
        self, kernel: Kernel, enrolment: Iterable[FloatArray], targets: Sequence[Target], rivals: Sequence[Target]
    ) -> list[FloatArray]:
        """As `train`, from a kernel of the background followed by the enrolment.

        Args:
            enrolment: The centred vectors, in runs that need not be in memory together.
            rivals: For anti-models, every target of the enrolment, though `targets` may be only some. Otherwise none.
        """
        speaker_of = {row: target.speaker for target in rivals for row in target.rows}
        everyone = self._speakers + [speaker_of[row] for row in range(len(speaker_of))]
        kinds = [self._speakers, everyone] if rivals else [self._speakers]
        solutions = [s for owners in kinds for s in self._solve_all(kernel, owners, targets, len(self.background))]
        return np.split(self._collapse(solutions, enrolment), len(kinds))

    def train(self, enrolment: FloatArray, targets: Sequence[Target], *, anti: bool = False) -> list[FloatArray]:
        """The classical SVMs (eq. 3) and then, if asked, the anti-model SVMs (eq. 5). Each is (targets, dim + 1).

        Args:
            enrolment: (recordings, dim). Centred in place.
        """
        kernel = self._kernel_with(self.centred(enrolment), targets, anti)
        return self.train_on(kernel, (enrolment[run] for run in runs(len(enrolment))), targets, targets if anti else ())

    def train_cohort(self, targets: Sequence[Target]) -> FloatArray:
        """Classical SVMs whose targets' rows are in the background itself."""
        return self._collapse(list(self._solve_all(self._background_kernel(), self._speakers, targets, 0)), ())


def svm_scores(svms: FloatArray, vectors: FloatArray) -> FloatArray:
    """The signed margins, (models, vectors) (eq. 4). SVMs trained after NAP need no projection of what they score."""
    return svms[:, :-1] @ vectors.T + svms[:, -1:]
