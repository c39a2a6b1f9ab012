#!/usr/bin/env python3
"""Join the shares that the jobs of score_sets.py have left into score files, in the order of the trials.

Usage: gather_scores.py <data-dir> <scores-dir> <num-jobs>
"""

from pathlib import Path

from sv import cli
from sv.io.lists.score_shares import read_shares
from sv.io.lists.trials import read_trials
from sv.io.text import read_table
from sv.system.trial_scores import write_score_files


def main(data_dir: str, scores_dir: str, jobs: str) -> None:
    for name in read_table(Path(data_dir, "test2enroll"), 2):
        trials, folder = read_trials(Path(data_dir, name, "trials")), Path(scores_dir, name)
        write_score_files(folder, trials, read_shares(folder, trials, int(jobs)), is_folder=True)


if __name__ == "__main__":
    cli.run(main)
