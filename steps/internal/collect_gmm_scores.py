#!/usr/bin/env python3
"""Put the GMM-UBM scores of every part in the order of the trials, as the system `gmm`.

Usage: collect_gmm_scores.py <data> <exp>
"""

from pathlib import Path

import numpy as np

from sv import cli
from sv.io.lists.score_matrix import write_scored
from sv.io.lists.scores import match_scores
from sv.io.lists.trials import read_trials
from sv.recipe.results import read_pairs
from sv.recipe.sets import read_parts
from sv.system.baseline import BASELINE


def main(data: str, exp: str) -> None:
    for test_set in read_pairs(Path(data)):
        if files := [
            path for part in read_parts(Path(exp)) if (path := part / BASELINE / f"{test_set}.scores").exists()
        ]:
            trials = read_trials(Path(data, test_set, "trials"))
            (folder := Path(exp, "scores", test_set)).mkdir(parents=True, exist_ok=True)
            write_scored(folder / BASELINE, trials, np.fmax.reduce([match_scores(trials, path) for path in files]))


if __name__ == "__main__":
    cli.run(main)
