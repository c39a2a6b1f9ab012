#!/usr/bin/env python3
"""Map scores to log likelihood ratios, or fuse several lists, given in the order that the map was trained with.

Usage: apply_calibration.py [options] <calibration> <scores-out> <scores-in>...
 e.g.: apply_calibration.py fusion.json test/fusion test/svm test/gmm
See also: train_calibration.py, compound_llr.py
"""

from sv import cli
from sv.io.kaldi.models import read_calibration
from sv.io.lists.scores import join_scores, read_scores, write_scores
from sv.io.overwrite import MappedScoresOut


def main(calibration_in: str, scores_out: MappedScoresOut, first: str, *others: str) -> None:
    calibration = read_calibration(calibration_in)
    trials, scores = read_scores(first)
    write_scores(scores_out, trials, calibration.apply([scores, *(join_scores(trials, name) for name in others)]))


if __name__ == "__main__":
    cli.run(main)
