#!/usr/bin/env python3
"""Fit a linear map from scores to log likelihood ratios. With several score lists, it is a fusion.

No weight is negative, so a list that does not help gets none. Use trials of other speakers than those on whom the
map will be used.

Usage: train_calibration.py [options] <trials> <calibration-out> <scores-in>...
 e.g.: train_calibration.py dev/trials fusion.json dev/svm dev/gmm
See also: apply_calibration.py
"""

from dataclasses import dataclass

from sv import cli
from sv.errors import InputError
from sv.evaluation.metrics import eer
from sv.io.kaldi.models import write_calibration
from sv.io.lists.scores import join_scores
from sv.io.lists.trials import read_labelled_trials
from sv.io.overwrite import CalibrationOut
from sv.scoring.calibration import train_calibration
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    allow_useless: bool = setting(False, "If no list helps, write weights of 0 instead of failing")


def main(trials_in: str, calibration_out: CalibrationOut, first: str, *others: str, options: Options) -> None:
    trials, is_target = read_labelled_trials(trials_in)
    names = [first, *others]
    scores = [join_scores(trials, name) for name in names]
    calibration = train_calibration(scores, is_target)
    if not (any(calibration.weights) or options.allow_useless):
        raise InputError("targets do not score above non-targets on average, so the scores cannot be calibrated")
    for name in (name for name, weight in zip(names, calibration.weights, strict=True) if not weight):
        cli.log.warning("%s does not help, and gets no weight in %s", name, calibration_out)
    llrs = calibration.apply(scores)
    cli.log.info("%s: EER %.1f %% on these trials", calibration_out, 100 * eer(llrs[is_target], llrs[~is_target]))
    write_calibration(calibration_out, calibration)


if __name__ == "__main__":
    cli.run(main)
