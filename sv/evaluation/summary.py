"""What the report says about a test set. EERs here are in percent."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.evaluation.bootstrap import Bootstrap
from sv.evaluation.det_plot import plot_det
from sv.evaluation.intervals import Estimate, Resampled
from sv.evaluation.metrics import Detection, known_weight
from sv.evaluation.scored_set import ScoredSet
from sv.evaluation.systems import Catalogue, Pair, titled

HISTOGRAM_BINS = 40


@dataclass(frozen=True)
class Metrics:
    """NaN stands for what does not apply. `misses` and `false_alarms` are in percent, at the default decision."""

    eer: Estimate = field(default_factory=Estimate)
    min_cprimary: Estimate = field(default_factory=Estimate)
    min_dcf: float = np.nan
    min_cllr: float = np.nan
    act_cprimary: float = np.nan
    cllr: float = np.nan
    act_dcf: float = np.nan
    misses: float = np.nan
    false_alarms: float = np.nan


@dataclass(frozen=True)
class Claim(Pair):
    """The differences are the system's error less the baseline's."""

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
    comparisons: list[Claim] = field(default_factory=list)
    skipped_elsewhere: dict[str, int] = field(default_factory=dict)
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
            absent = "unknown" if self.p_known else "known"
            said.append(f"no {absent} non-targets, so DCF uses P_known = {self.p_known:g}")
        if self.skipped:
            fate = "have no score" if self.obstacle else f"count as rejected ({self.skipped_targets:,} of them targets)"
            said.append(f"{self.skipped:,} of {self.trials:,} trials were skipped and {fate}")
        for source, count in self.skipped_elsewhere.items():
            if count or self.skipped:
                said.append(f"for {source}, {count:,} of {self.trials:,} trials have no score and count as rejected")
        return said


def count_trials(scored: ScoredSet) -> Summary:
    """A summary without metrics."""
    summary = Summary(scored.name, scored.folder, scored.obstacle, len(scored.trials), int(scored.skipped.sum()))
    summary.skipped_elsewhere = {source: int(mask.sum()) for source, mask in scored.skipped_elsewhere.items()}
    if (is_target := scored.trials.is_target) is not None:
        summary.targets, summary.skipped_targets = int(is_target.sum()), int(scored.skipped[is_target].sum())
        summary.metrics = dict.fromkeys(scored.scores, Metrics())
        if scored.known is not None and not scored.obstacle:
            summary.known = int(scored.known[~is_target].sum())
            summary.p_known = known_weight(summary.known, summary.trials - summary.targets - summary.known)
    return summary


def _judge(pairs: list[Pair], resampled: dict[str, Resampled]) -> list[Claim]:
    claims = []
    for pair in pairs:
        if pair.system in resampled and pair.baseline in resampled:
            by = resampled[pair.system].less(resampled[pair.baseline])
            claims.append(Claim(pair.words, pair.system, pair.baseline, by["eer"], by["min_cprimary"]))
    return claims


def summarise(scored: ScoredSet, catalogue: Catalogue, label: str) -> Summary:
    summary, is_target = count_trials(scored), scored.trials.is_target
    summary.metrics = dict.fromkeys(catalogue.in_order(summary.metrics), Metrics())
    if is_target is None or scored.obstacle:
        return summary
    bootstrap = Bootstrap(is_target, scored.known, scored.model_speaker, scored.test_speaker)
    summary.speakers = bootstrap.speakers
    resampled = {}
    detections = {system: scored.detection(system) for system in summary.metrics}
    for system, detection in detections.items():
        resampled[system] = Resampled(bootstrap, scored.scores[system], detection)
        estimates, finite = resampled[system].estimates(), detection.scored()
        metrics = Metrics(estimates["eer"], estimates["min_cprimary"], detection.min_dcf(), finite.min_cllr())
        if catalogue[system].calibrated:
            misses, false_alarms = (100 * float(rate) for rate in detection.actual_errors())
            metrics = replace(metrics, act_cprimary=detection.act_cprimary(), cllr=finite.cllr())
            metrics = replace(metrics, act_dcf=detection.act_dcf(), misses=misses, false_alarms=false_alarms)
        summary.metrics[system], summary.histograms[system] = metrics, Histogram.of(finite)
    summary.claims, summary.comparisons = _judge(catalogue.claims, resampled), _judge(catalogue.comparisons, resampled)
    calibrated = [system for system in detections if catalogue[system].calibrated]
    for group, systems in catalogue.plot_groups(detections).items():
        title = titled(label, f"{scored.name}: {group}")
        summary.plots[group] = plot_det({s: detections[s] for s in systems}, title, ["pdf", "png"], calibrated)
    return summary
