#!/usr/bin/env python3
"""Write the raw, normalised, calibrated, fused and compound SVM systems of every test set.

Usage: score_svm_systems.py [options] <data> <exp>
"""

from dataclasses import dataclass
from pathlib import Path

from sv import cli
from sv.io.text import write_lines
from sv.progress import progress
from sv.recipe.layout import read_parts, write_systems
from sv.recipe.sets import read_pairs
from sv.recipe.svm_scores import read_calibrations, read_cohort, score_test_set
from sv.scoring.compound import CompoundSettings
from sv.scoring.norm import NormSettings
from sv.settings import setting


@dataclass(frozen=True)
class Options(CompoundSettings):
    calibrate: bool = setting(True, "If false, the compound step takes normalised scores as they are")


def main(data: str, exp: str, *, options: Options, norm: NormSettings) -> None:
    parts = read_parts(Path(exp))
    calibrated = options.calibrate and all(map(read_calibrations, parts))
    compound = options if calibrated or not options.calibrate else None
    cohorts = {part: [read_cohort(part, stream, norm.method) for stream in part.streams] for part in parts}
    pairs, systems = read_pairs(Path(data)), set[str]()
    for test_set in progress(pairs, "test sets", len(pairs)):
        scores = [
            score_test_set(part, cohorts[part], test_set, read_calibrations(part) if calibrated else {}, compound)
            for part in parts
            if test_set in part.pairs
        ]
        write_systems(Path(data), Path(exp), test_set, scores)
        systems |= scores[0].keys()
    if "anti" not in systems:
        cli.log.warning(
            "The models are single utterances, and two may be one person: no anti-model or compound systems"
        )
    write_lines(Path(exp, "scores", "calibrated"), sorted(s for s in systems if calibrated and not s.endswith("_raw")))


if __name__ == "__main__":
    cli.run(main)
