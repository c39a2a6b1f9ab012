#!/usr/bin/env python3
"""Compute EER, detection costs and Cllr, joining scores to trials by their ids.

Prints `name value` lines. `eer` is in percent, on the ROC convex hull. `min_dcf` and `act_dcf` pool the
non-targets. `min_cprimary` and `act_cprimary` are SRE12's, over the non-targets flagged `known` and `unknown`
in the trials; if one class is absent the other takes all the weight, and `p_known` is the weight that was used.
`act_dcf`, `act_cprimary` and `cllr` mean something only for calibrated natural-log likelihood ratios.

Usage: compute_metrics.py [options] <trials> <scores>
 e.g.: compute_metrics.py data/test/trials exp/scores/test/svm
See also: plot_det.py
"""

from dataclasses import dataclass

import numpy as np

from sv import cli
from sv.errors import InputError
from sv.evaluation.metrics import P_KNOWN, Detection, effective_prior
from sv.io.lists.scores import join_scores, match_scores
from sv.io.lists.trials import known_nontargets, read_labelled_trials
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    p_target: float = setting(0.01, "Prior of a target, for min_dcf and act_dcf", minimum=1e-9, maximum=1 - 1e-9)
    c_miss: float = setting(1.0, "Cost of a miss, for min_dcf and act_dcf", minimum=1e-3, maximum=1e3)
    c_fa: float = setting(1.0, "Cost of a false alarm, for min_dcf and act_dcf", minimum=1e-3, maximum=1e3)
    p_known: float = setting(P_KNOWN, "Weight of known non-targets in C_primary", minimum=0, maximum=1)
    reject_missing: bool = setting(False, "Count trials without a score as rejected, and leave them out of Cllr")


def main(trials_in: str, scores_in: str, *, options: Options) -> None:
    trials, is_target = read_labelled_trials(trials_in)
    known = known_nontargets(trials, trials_in)
    if known is None:
        cli.log.info("No non-target is flagged known or unknown, so C_primary pools them")
    scores = (match_scores if options.reject_missing else join_scores)(trials, scores_in)
    missing = np.isnan(scores)
    if missing[is_target].all() or missing[~is_target].all():
        raise InputError(f"{scores_in}: no score for any target, or for any nontarget, of {trials_in}")
    scores[missing] = -np.inf
    system = Detection.of_trials(scores, is_target, known, options.p_known)
    scored = system.scored()
    prior = effective_prior(options.p_target, options.c_miss, options.c_fa)
    metrics = {
        "eer": 100 * system.eer(),
        "min_dcf": system.min_dcf(prior),
        "act_dcf": system.act_dcf(prior),
        "min_cprimary": system.min_cprimary(),
        "act_cprimary": system.act_cprimary(),
        "cllr": scored.cllr(),
        "min_cllr": scored.min_cllr(),
    }
    counts = {
        "p_known": f"{system.p_known:g}",
        "trials": len(trials),
        "targets": is_target.sum(),
        "nontargets": (~is_target).sum(),
        "known_nontargets": len(system.known),
        "skipped_trials": missing.sum(),
    }
    for name, value in ({name: f"{value:.4f}" for name, value in metrics.items()} | counts).items():
        print(name, value)


if __name__ == "__main__":
    cli.run(main)
