#!/usr/bin/env python3
"""Pair every enrolled speaker with every test utterance, as lines of `model test target|nontarget`.

A pair is a target if its speaker ids are equal. Pairs that share audio are left out, so with --per-utterance one
directory can be both arguments.

Usage: make_trials.py [options] <enroll-dir> <test-dir> <trials-out>
 e.g.: make_trials.py data/enroll data/test data/test/trials
See also: make_data_dir.py, compute_metrics.py
"""

from sv import cli
from sv.datatools.pairing import PairingSettings, all_trials
from sv.io.lists.datadir import DataDir
from sv.io.lists.trials import write_trials
from sv.io.overwrite import TrialsOut


def main(enroll_dir: str, test_dir: str, trials_out: TrialsOut, *, settings: PairingSettings) -> None:
    write_trials(trials_out, all_trials(DataDir.read(enroll_dir), DataDir.read(test_dir), settings))


if __name__ == "__main__":
    cli.run(main)
