"""One-versus-all linear SVMs, classical and anti-model (Sun et al., eqs. 3 to 5).

A trained SVM is one vector: its weights, then its bias.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sv.arrays import BoolArray, FloatArray, IntArray
from sv.errors import InputError
from sv.models.nap import rows_by_label
from sv.settings import Settings, setting

MAX_VECTORS = 60_000  # Their kernel matrix takes 14 GB.
_TOLERANCE = 1e-5
_FIRST_NEGATIVES = 256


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


def _solve(kernel: FloatArray, positives: IntArray, negatives: BoolArray, c: float) -> tuple[FloatArray, float]:
    """The signed multiplier of every vector, and the bias.

    The solver sees only the negatives nearest the target. Any other that falls inside the margin is added, until
    none does, so the result is the solution of the whole problem.
    """
    import sklearn
    from sklearn.svm import SVC

    waiting = np.flatnonzero(negatives)
    nearness = kernel[positives].sum(axis=0)[waiting]
    chosen, count = positives, _FIRST_NEGATIVES
    while True:
        order = np.argsort(-nearness, kind="stable")
        chosen, waiting = np.concatenate([chosen, waiting[order[:count]]]), np.sort(waiting[order[count:]])
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            svm = SVC(C=c, kernel="precomputed", tol=_TOLERANCE, shrinking=False).fit(
                kernel[np.ix_(chosen, chosen)], np.arange(len(chosen)) < len(positives)
            )
        support, signed, bias = chosen[svm.support_], svm.dual_coef_[0], float(svm.intercept_[0])
        nearness = (signed.astype(np.float32) @ kernel[support])[waiting] + bias
        inside = int((nearness > -1 + _TOLERANCE).sum())
        if not inside:
            multipliers = np.zeros(len(kernel))
            multipliers[support] = signed
            return multipliers, bias
        count = min(inside + _FIRST_NEGATIVES // 4, len(chosen))  # Some near misses too, to save a round.


class SvmTrainer:
    """Trains any number of SVMs on one kernel matrix, since their problems differ only in labels.

    The kernel is centred and scaled on the background alone, so a classical SVM does not depend on who else enrols.

    Args:
        background: (recordings, dim). Centred in place, as are the enrolment vectors.
        speakers: Who speaks in each background recording. A target's own are never among its negatives.
        enrolment: (recordings, dim), or the background array itself for a cohort drawn from it.
    """

    def __init__(
        self, background: FloatArray, speakers: Sequence[str], enrolment: FloatArray, settings: SvmSettings
    ) -> None:
        self._parts = [background] if enrolment is background else [background, enrolment]
        size = sum(map(len, self._parts))
        check_count(size)
        self._c = settings.c
        self._speakers = np.array(speakers)
        self._first = size - len(enrolment)
        self._centre = background.mean(axis=0, dtype=np.float64).astype(np.float32)
        for part in self._parts:
            part -= self._centre
        self._kernel = np.zeros((size, size), np.float32)
        count = len(background)
        self._kernel[:count, :count] = background @ background.T
        self._scale = float(np.diagonal(self._kernel)[:count].mean(dtype=np.float64))
        if not self._scale > 0:
            raise InputError("the SVM background needs at least two different vectors")
        if self._first:
            self._kernel[count:, :count] = enrolment @ background.T
            self._kernel[:count, count:] = self._kernel[count:, :count].T
        self._kernel[:count] /= self._scale
        self._kernel[count:, :count] /= self._scale

    def _fill_enrolment_kernel(self, targets: Sequence[Target], anti: bool) -> None:
        enrolment, kernel = self._parts[-1], self._kernel[self._first :, self._first :]
        if anti:
            np.divide(enrolment @ enrolment.T, self._scale, out=kernel)
            return
        for target in targets:
            own = enrolment[target.rows]
            kernel[np.ix_(target.rows, target.rows)] = own @ own.T / self._scale

    def _problems(self, targets: Sequence[Target], anti: bool) -> Iterable[tuple[IntArray, BoolArray]]:
        """For each target, its positives and negatives: eq. 3, or with `anti` eq. 5."""
        owners = np.full(len(self._kernel), "", object)
        for target in targets if anti else ():
            owners[self._first + np.asarray(target.rows)] = target.speaker
        owners[: len(self._speakers)] = self._speakers
        names, codes = np.unique(owners.astype(str), return_inverse=True)
        for target in targets:
            negatives = ((names != target.speaker) & (names != ""))[codes]
            if not negatives.any():
                raise InputError(f"the SVM background has no speaker other than {target.speaker}")
            yield self._first + np.asarray(target.rows), negatives

    def train(self, targets: Sequence[Target], *, anti: bool = False) -> FloatArray:
        """(targets, dim + 1): each SVM collapsed to its weights and bias (eq. 4)."""
        if self._first:
            self._fill_enrolment_kernel(targets, anti)
        multipliers = np.zeros((len(targets), len(self._kernel)), np.float32)
        biases = np.zeros(len(targets))
        for index, problem in enumerate(self._problems(targets, anti)):
            multipliers[index], biases[index] = _solve(self._kernel, *problem, self._c)
        multipliers /= self._scale
        weights = multipliers[:, self._first :] @ self._parts[-1]
        if self._first:
            weights += multipliers[:, : self._first] @ self._parts[0]
        biases -= np.einsum("md,d->m", weights, self._centre, dtype=np.float64)
        return np.column_stack([weights, biases.astype(np.float32)])


def svm_scores(svms: FloatArray, vectors: FloatArray) -> FloatArray:
    """The signed margins, (models, vectors) (eq. 4). SVMs trained after NAP need no projection of what they score."""
    return svms[:, :-1] @ vectors.T + svms[:, -1:]
