"""How EER and the minimum costs would vary with another draw of speakers."""

import numpy as np
from numpy.typing import NDArray

from sv.arrays import BoolArray, FloatArray, IntArray
from sv.evaluation.metrics import P_KNOWN, PRIMARY_PRIORS, dcf

REPLICATES = 1000
MIN_SPEAKERS = 5  # With target trials. Fewer say too little about the spread between speakers.
MAX_THRESHOLDS = 256
_REPLICATES_AT_ONCE = 50


def draw_speakers(has_model: BoolArray, is_tested: BoolArray) -> NDArray[np.uint8]:
    """How often each speaker is drawn, (speakers, replicates). Enrolled and other speakers are drawn separately."""
    rng = np.random.default_rng(0)
    draws = np.zeros((len(has_model), REPLICATES), np.uint8)  # A count has a mean of 1, and never comes near 255.
    for group in has_model, is_tested & ~has_model:
        if size := int(group.sum()):
            for some in np.hsplit(draws, REPLICATES // _REPLICATES_AT_ONCE):
                some[group] = rng.multinomial(size, np.full(size, 1 / size), _REPLICATES_AT_ONCE).T
    return draws


def hull_eers(p_miss: FloatArray, p_fa: FloatArray) -> FloatArray:
    """The convex-hull EER of many ROCs at once, each a row that runs from (0, 1) to (1, 0).

    A chord joins a point on each side of the diagonal. The point furthest below it replaces the end on its own
    side, until no point is below it.
    """
    rows = np.arange(len(p_miss))
    left, right = np.zeros_like(rows), np.full_like(rows, -1)
    while True:
        rise, fall = p_miss[rows, right] - p_miss[rows, left], p_fa[rows, left] - p_fa[rows, right]
        height = fall[:, None] * p_miss + rise[:, None] * p_fa
        best = height.argmin(axis=1)
        below = height[rows, best] < height[rows, left] - 1e-12
        if not below.any():
            eers: FloatArray = height[rows, left] / (rise + fall)
            return eers
        on_left = p_miss[rows, best] < p_fa[rows, best]
        left, right = np.where(below & on_left, best, left), np.where(below & ~on_left, best, right)


def _thresholds(targets: FloatArray) -> FloatArray:
    """The targets' scores; of many, a selection that is densest where miss rates are near 0 or 1."""
    if len(targets) > MAX_THRESHOLDS:
        ranks = np.sin(np.linspace(0, np.pi / 2, MAX_THRESHOLDS)) ** 2 * (len(targets) - 1)
        targets = np.sort(targets)[ranks.round().astype(int)]
    return np.unique(np.r_[-np.inf, targets, np.inf])


class Bootstrap:
    """One set of draws for a trial list. Every system meets the same draws, so their differences are paired.

    A target trial counts as often as its speaker is drawn, and a non-target trial as the product for its two.
    Every argument has one element for each trial.
    """

    def __init__(
        self, is_target: BoolArray, known: BoolArray | None, model_speaker: IntArray, test_speaker: IntArray
    ) -> None:
        size = max(model_speaker.max(), test_speaker.max()) + 1
        has_model, is_tested = (np.bincount(side, minlength=size) > 0 for side in (model_speaker, test_speaker))
        self.draws = draw_speakers(has_model, is_tested)
        self.speakers = int((has_model | is_tested).sum())
        self.has_enough = len(np.unique(model_speaker[is_target])) >= MIN_SPEAKERS
        self._is_target, self._model, self._test = is_target, model_speaker, test_speaker
        self._known = np.zeros_like(is_target) if known is None else known & ~is_target

    def _accepted(self, scores: FloatArray, mask: BoolArray, thresholds: FloatArray, two_sided: bool) -> FloatArray:
        """The weight of these trials at or above each threshold, (replicates, thresholds)."""
        from scipy.sparse import csr_array

        if not mask.any():
            return np.zeros((REPLICATES, len(thresholds)))
        speakers = len(self.draws)
        bins = thresholds.searchsorted(scores[mask], "right") - 1
        cells = bins * speakers + self._model[mask]  # A bin and a model's speaker.
        occupied = np.zeros(len(thresholds) * speakers, bool)
        occupied[cells] = True
        cell_bin, cell_model = np.divmod(np.flatnonzero(occupied), speakers)
        rows, size = (occupied.cumsum(dtype=np.int32) - 1)[cells], len(cell_bin)
        counts = csr_array((np.ones(len(rows), np.float32), (rows, self._test[mask])), (size, speakers))
        into_bins = csr_array((np.ones(size, np.float32), (cell_bin, np.arange(size))), (len(thresholds), size))
        trials_in_cell = np.bincount(rows).astype(np.float32)[:, None]
        parts = []
        for some in np.hsplit(self.draws, REPLICATES // _REPLICATES_AT_ONCE):
            draws = some.astype(np.float32)
            weights = draws.take(cell_model, axis=0)
            weights *= counts @ draws if two_sided else trials_in_cell
            parts.append(into_bins @ weights)
        accepted: FloatArray = np.hstack(parts)[::-1].cumsum(axis=0, dtype=float)[::-1].T
        return accepted

    def replicate(self, scores: FloatArray, prior: float = 0.01, p_known: float = P_KNOWN) -> FloatArray:
        """EER, minimum C_primary and minimum DCF, (3, replicates), in each draw that has targets and non-targets."""
        if not self.has_enough:
            return np.empty((3, 0))
        thresholds = _thresholds(scores[self._is_target])
        hits = self._accepted(scores, self._is_target, thresholds, two_sided=False)
        known = self._accepted(scores, self._known, thresholds, two_sided=True)
        unknown = self._accepted(scores, ~self._known & ~self._is_target, thresholds, two_sided=True)
        usable = (hits[:, 0] > 0) & (known[:, 0] + unknown[:, 0] > 0)
        hits, known, unknown = hits[usable], known[usable], unknown[usable]

        def rate(accepted: FloatArray) -> FloatArray:
            return accepted / np.where(accepted[:, :1] > 0, accepted[:, :1], 1)

        p_miss = 1 - rate(hits)
        weight = np.where(unknown[:, :1] > 0, p_known, 1) * (known[:, :1] > 0)
        primary_p_fa, p_fa = weight * rate(known) + (1 - weight) * rate(unknown), rate(known + unknown)
        costs = [dcf(p_miss, primary_p_fa, primary).min(axis=1) for primary in PRIMARY_PRIORS]
        return np.array([hull_eers(p_miss, p_fa), np.mean(costs, axis=0), dcf(p_miss, p_fa, prior).min(axis=1)])
