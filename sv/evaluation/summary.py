"""What the report says about a test set. EERs here are in percent."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.evaluation.bootstrap import Bootstrap
from sv.evaluation.det_plot import plot_det
from sv.evaluation.metrics import Detection, known_weight
from sv.evaluation.scored_set import ScoredSet
from sv.evaluation.systems import CLAIMS, plot_groups

HISTOGRAM_BINS = 40


@dataclass(frozen=True)
class Estimate:
    """A value and its 95 % interval, which is NaN if there are too few speakers."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    @classmethod
    def of(cls, value: float, replicates: FloatArray, limits: tuple[float, float] = (-np.inf, np.inf)) -> "Estimate":
        """The percentile interval, widened on one side for bias.

        A best threshold flatters a sample, and flatters a resample of it about as much again.
        """
        if not len(replicates):
            return cls(value)
        low, median, high = np.percentile(replicates, [2.5, 50, 97.5])
        shift = 2 * (value - median)
        return cls(value, *np.clip([low + min(shift, 0), high + max(shift, 0)], *limits))

    @property
    def verdict(self) -> str:
        """On a claim that this difference is below zero."""
        if np.isnan(self.low):
            return "too few speakers"
        if self.high < -1e-9:
            return "held"
        return "the opposite held" if self.low > 1e-9 else "no clear difference"


@dataclass(frozen=True)
class Metrics:
    """NaN stands for what does not apply."""

    eer: Estimate = Estimate()
    min_cprimary: Estimate = Estimate()
    min_dcf: float = np.nan
    act_cprimary: float = np.nan
    cllr: float = np.nan
    min_cllr: float = np.nan


@dataclass(frozen=True)
class Claim:
    """The differences are the system's error less the baseline's."""

    words: str
    system: str
    baseline: str
    eer: Estimate
    min_cprimary: Estimate


@dataclass(frozen=True)
class Histogram:
    low: float
    high: float
    targets: FloatArray  # The share of the class in each bin.
    nontargets: FloatArray

    @classmethod
    def of(cls, system: Detection) -> "Histogram":
        """Over all but the outermost thousandths of each class, so that an outlier does not squeeze the rest."""
        classes = system.targets, np.r_[system.known, system.unknown]
        ends = [np.quantile(scores[:: 1 + len(scores) // 100_000], [0.001, 0.999]) for scores in classes]
        low, high = np.min(ends), np.max(ends)
        edges = np.linspace(low, high, HISTOGRAM_BINS + 1)
        edges[[0, -1]] = -np.inf, np.inf
        targets, nontargets = (np.histogram(scores, edges)[0] / len(scores) for scores in classes)
        return cls(low, high, targets, nontargets)


@dataclass
class Summary:
    name: str
    folder: Path
    obstacle: str
    trials: int
    skipped: int
    targets: int | None = None  # None without labels.
    skipped_targets: int = 0
    known: int | None = None  # Non-targets of enrolled speakers; None if they cannot be told from the others.
    p_known: float = np.nan
    speakers: int = 0
    metrics: dict[str, Metrics] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)
    histograms: dict[str, Histogram] = field(default_factory=dict)
    plots: dict[str, dict[str, bytes]] = field(default_factory=dict)  # By group of systems, then by format.

    def remarks(self) -> list[str]:
        """What a reader of this set's numbers has to know."""
        said = []
        if self.obstacle:
            said.append(f"no metrics, as {self.obstacle}; the scores are in {self.folder}")
        elif self.known is None:
            said.append("known and unknown non-targets cannot be told apart, so DCF pools them")
        elif self.p_known in (0, 1):
            said.append(f"no {'un' * int(self.p_known)}known non-targets, so DCF uses P_known = {self.p_known:g}")
        if self.skipped:
            fate = "have no score" if self.obstacle else f"count as rejected ({self.skipped_targets:,} of them targets)"
            said.append(f"{self.skipped:,} of {self.trials:,} trials were skipped and {fate}")
        return said


def count_trials(scored: ScoredSet) -> Summary:
    """A summary without metrics."""
    summary = Summary(scored.name, scored.folder, scored.obstacle, len(scored.trials), int(scored.skipped.sum()))
    if (is_target := scored.trials.is_target) is not None:
        summary.targets, summary.skipped_targets = int(is_target.sum()), int(scored.skipped[is_target].sum())
        summary.metrics = dict.fromkeys(scored.scores, Metrics())
        if scored.known is not None and not scored.obstacle:
            summary.known = int(scored.known[~is_target].sum())
            summary.p_known = known_weight(summary.known, summary.trials - summary.targets - summary.known)
    return summary


def summarise(scored: ScoredSet, calibrated: list[str], label: str) -> Summary:
    summary, is_target = count_trials(scored), scored.trials.is_target
    if is_target is None or scored.obstacle:
        return summary
    bootstrap = Bootstrap(is_target, scored.known, scored.model_speaker, scored.test_speaker)
    summary.speakers = bootstrap.speakers
    units = np.array([100, 1])
    values, replicates = {}, {}
    detections = {system: scored.detection(system) for system in scored.scores}
    for system, detection in detections.items():
        values[system] = units * [detection.eer(), detection.min_cprimary()]
        replicates[system] = units[:, None] * bootstrap.replicate(scored.scores[system])
        eer, cost = map(Estimate.of, values[system], replicates[system], [(0, 50), (0, 1)])
        finite = detection.scored()
        actual = (detection.act_cprimary(), finite.cllr()) if system in calibrated else (np.nan, np.nan)
        summary.metrics[system] = Metrics(eer, cost, detection.min_dcf(), *actual, finite.min_cllr())
        summary.histograms[system] = Histogram.of(finite)
    for words, system, baseline in CLAIMS:
        if system in values and baseline in values:
            paired = map(Estimate.of, values[system] - values[baseline], replicates[system] - replicates[baseline])
            summary.claims.append(Claim(words, system, baseline, *paired))
    for group, systems in plot_groups(detections).items():
        title = f"[{label}] " * bool(label) + f"{scored.name}: {group}"
        summary.plots[group] = plot_det({s: detections[s] for s in systems}, title, ["pdf", "png"], calibrated)
    return summary
