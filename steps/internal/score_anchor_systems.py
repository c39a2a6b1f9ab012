#!/usr/bin/env python3
"""Score this job's share of the test sets by the four metrics, with each set of anchors.

Usage: score_anchor_systems.py [options] <data> <exp>
"""

from pathlib import Path

from sv import cli
from sv.io.jobs import JobSettings
from sv.io.origin import common_origin
from sv.io.score_matrix import ScoreMatrix
from sv.io.tables import read_vectors
from sv.models.anchors import METRICS, anchor_scores
from sv.recipe.layout import Part, read_parts, write_systems
from sv.recipe.sets import read_pairs


def systems(part: Part, test_set: str) -> dict[str, ScoreMatrix]:
    scores = {}
    for suffix in ("", "_mismatched"):
        if (folder := part.folder / f"anchors{suffix}").is_dir():
            tables = [f"scp:{folder / name}.scp" for name in (part.pairs[test_set], test_set)]
            common_origin(*tables)
            (models, enrolled), (tests, vectors) = map(read_vectors, tables)
            for metric in METRICS:
                scores[f"anchor_{metric}{suffix}"] = ScoreMatrix(
                    models, tests, anchor_scores(enrolled, vectors, metric)
                )
    return scores


def main(data: str, exp: str, *, jobs: JobSettings) -> None:
    for test_set in jobs.share(list(read_pairs(Path(data)))):
        parts = [part for part in read_parts(Path(exp)) if test_set in part.pairs]
        write_systems(Path(data), Path(exp), test_set, [systems(part, test_set) for part in parts])


if __name__ == "__main__":
    cli.run(main)
