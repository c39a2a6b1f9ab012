#!/usr/bin/env python3
"""Put the GMM-UBM scores of every part in the order of the trials, as the system `gmm`.

Usage: collect_gmm_scores.py <data> <exp>
"""

from pathlib import Path

from sv import cli
from sv.io.score_matrix import ScoreMatrix
from sv.recipe.layout import read_parts, write_systems
from sv.recipe.sets import read_pairs


def main(data: str, exp: str) -> None:
    for test_set in read_pairs(Path(data)):
        files = [part.folder / "gmm" / f"{test_set}.scores" for part in read_parts(Path(exp)) if test_set in part.pairs]
        write_systems(Path(data), Path(exp), test_set, [{"gmm": ScoreMatrix.read(path)} for path in files])


if __name__ == "__main__":
    cli.run(main)
