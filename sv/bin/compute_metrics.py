#!/usr/bin/env python3
"""Compute EER, detection costs and Cllr, joining scores to trials by their ids.

Prints `name value` lines. `eer` is in percent, on the ROC convex hull. `min_dcf` and `act_dcf` pool the
non-targets. `min_cprimary` and `act_cprimary` are SRE12's, over the non-targets flagged `known` and `unknown`
in the trials; if one class is absent the other takes all the weight, and `p_known` is the weight that was used.
`act_dcf`, `act_cprimary` and `cllr` mean something only for calibrated natural-log likelihood ratios.

Several score lists give a column each, under a line `system` that names them. `--intervals` adds 95 % intervals
from draws of the speakers, as `eer_low` and `eer_high`, and each list's paired difference from the first, as
`eer_difference` with its own `_low` and `_high`; likewise for `min_cprimary` and `min_dcf`.

Usage: compute_metrics.py [options] <trials> <scores>...
 e.g.: compute_metrics.py data/test/trials exp/scores/test/svm
       compute_metrics.py --intervals --utt2spk=data/test/utt2spk data/test/trials exp/scores/test/{svm,anti}
See also: plot_det.py
"""

from dataclasses import dataclass

import numpy as np

from sv import cli
from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError, examples
from sv.evaluation.bootstrap import MIN_SPEAKERS, Bootstrap
from sv.evaluation.intervals import Resampled
from sv.evaluation.metrics import P_KNOWN, Detection, effective_prior
from sv.evaluation.speakers import Sides, linked_speakers, named_speakers
from sv.evaluation.systems import score_labels
from sv.evaluation.tables import number
from sv.io.lists.scores import join_scores, match_scores
from sv.io.lists.trials import Trials, known_nontargets, read_labelled_trials
from sv.io.text import read_table
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    p_target: float = setting(0.01, "Prior of a target, for min_dcf and act_dcf", minimum=1e-9, maximum=1 - 1e-9)
    c_miss: float = setting(1.0, "Cost of a miss, for min_dcf and act_dcf", minimum=1e-3, maximum=1e3)
    c_fa: float = setting(1.0, "Cost of a false alarm, for min_dcf and act_dcf", minimum=1e-3, maximum=1e3)
    p_known: float = setting(P_KNOWN, "Weight of known non-targets in C_primary", minimum=0, maximum=1)
    reject_missing: bool = setting(False, "Count trials without a score as rejected, and leave them out of Cllr")
    labels: str = setting("", "Names for the columns, separated by commas; by default the names of the files")
    intervals: bool = setting(False, "Add intervals, and paired differences from the first score list")
    utt2spk: str = setting("", "Speakers for the intervals: of the tests, and of any models that are not speakers")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.utt2spk and not self.intervals:
            raise InputError("--utt2spk is used only with --intervals")

    @property
    def prior(self) -> float:
        return effective_prior(self.p_target, self.c_miss, self.c_fa)


def read_speakers(trials: Trials, is_target: BoolArray, utt2spk: str) -> Sides:
    if not utt2spk:
        cli.log.info("Without --utt2spk, the models and tests that target trials link count as one speaker")
        return linked_speakers(trials, is_target)
    speaker = read_table(utt2spk, 2)
    if absent := [test for test in trials.tests if test not in speaker]:
        raise InputError(f"{utt2spk}: no speaker for {len(absent)} tests: {examples(absent)}")
    sides = named_speakers(trials, [speaker.get(m, m) for m in trials.models], [speaker[t] for t in trials.tests])
    if (wrong := (sides[0] == sides[1]) != is_target).any():
        pairs = examples(f"'{pair}'" for pair in trials.pairs(wrong))
        raise InputError(f"{utt2spk}: its speakers contradict the labels of {wrong.sum()} trials: {pairs}")
    return sides


def measure(system: Detection, scores: FloatArray, prior: float) -> dict[str, str]:
    scored = system.scored()
    metrics = {
        "eer": 100 * system.eer(),
        "min_dcf": system.min_dcf(prior),
        "act_dcf": system.act_dcf(prior),
        "min_cprimary": system.min_cprimary(),
        "act_cprimary": system.act_cprimary(),
        "cllr": scored.cllr(),
        "min_cllr": scored.min_cllr(),
    }
    return {name: f"{value:.4f}" for name, value in metrics.items()} | {
        "p_known": f"{system.p_known:g}",
        "trials": str(len(scores)),
        "targets": str(len(system.targets)),
        "nontargets": str(len(scores) - len(system.targets)),
        "known_nontargets": str(len(system.known)),
        "skipped_trials": str((scores == -np.inf).sum()),
    }


def intervals(system: Resampled, first: Resampled | None) -> dict[str, str]:
    values: dict[str, float] = {}
    for name, estimate in system.estimates().items():
        values |= {f"{name}_low": estimate.low, f"{name}_high": estimate.high}
    for name, by in system.less(first).items() if first else ():
        name += "_difference"
        values |= {name: by.value, f"{name}_low": by.low, f"{name}_high": by.high}
    return {name: "NA" if np.isnan(value) else number(value, 4) for name, value in values.items()}


def main(trials_in: str, scores_in: str, *more: str, options: Options) -> None:
    paths = [scores_in, *more]
    labels = ["_".join(label.split()) for label in score_labels(paths, options.labels)]
    trials, is_target = read_labelled_trials(trials_in)
    known = known_nontargets(trials, trials_in)
    if known is None:
        cli.log.info("No non-target is flagged known or unknown, so C_primary pools them")
    bootstrap = None
    if options.intervals:
        bootstrap = Bootstrap(is_target, known, *read_speakers(trials, is_target, options.utt2spk))
        if not bootstrap.has_enough:
            cli.log.warning("No intervals, as fewer than %d speakers have target trials", MIN_SPEAKERS)
    columns, resampled = [], []
    for path, label in zip(paths, labels, strict=True):
        scores = (match_scores if options.reject_missing else join_scores)(trials, path)
        missing = np.isnan(scores)
        if missing[is_target].all() or missing[~is_target].all():
            raise InputError(f"{path}: no score for any target, or for any nontarget, of {trials_in}")
        scores[missing] = -np.inf
        system = Detection.of_trials(scores, is_target, known, options.p_known)
        column = ({"system": label} if more or options.labels else {}) | measure(system, scores, options.prior)
        if bootstrap:
            resampled.append(Resampled(bootstrap, scores, system, options.prior))
            column |= intervals(resampled[-1], resampled[0] if more else None) | {"speakers": str(bootstrap.speakers)}
        columns.append(column)
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    widths = [max(map(len, cells)) if more else 0 for cells in zip(*rows, strict=True)]
    for name, *values in rows:
        print(name.ljust(widths[0]), *map(str.rjust, values, widths[1:]))


if __name__ == "__main__":
    cli.run(main)
