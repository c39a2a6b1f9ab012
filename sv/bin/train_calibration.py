#!/usr/bin/env python3
"""Fit a linear map from scores to log likelihood ratios. With several score lists, it is a fusion.

Use trials of other speakers than those on whom the map will be used.

Usage: train_calibration.py [options] <trials> <calibration-out> <scores-in>...
 e.g.: train_calibration.py dev/trials fusion.json dev/svm dev/gmm
See also: apply_calibration.py
"""

from sv import cli
from sv.io.models import write_calibration
from sv.io.overwrite import CalibrationOut
from sv.io.scores import join_scores
from sv.io.trials import read_labelled_trials
from sv.scoring.calibration import train_calibration


def main(trials_in: str, calibration_out: CalibrationOut, first: str, *others: str) -> None:
    trials, is_target = read_labelled_trials(trials_in)
    scores = [join_scores(trials, name) for name in (first, *others)]
    write_calibration(calibration_out, train_calibration(scores, is_target))


if __name__ == "__main__":
    cli.run(main)
