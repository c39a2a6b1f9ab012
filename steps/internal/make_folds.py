#!/usr/bin/env python3
"""Write the lists of each calibration fold: who is held out, which utterances enrol, and the trials.

Usage: make_folds.py [options] <sets-dir> <calibration-dir>
"""

from pathlib import Path

from sv import cli
from sv.io.lists.trials import write_trials
from sv.io.text import write_lines, write_table
from sv.recipe.folds import folds_of_run
from sv.recipe.settings import FoldSettings
from sv.system.folds import MIN_SPEAKERS


def main(sets: str, calibration_dir: str, *, settings: FoldSettings) -> None:
    folds = folds_of_run(Path(sets), settings.num_folds)
    if settings.num_folds and not folds:
        cli.log.warning(
            "Cannot calibrate %s, so there are no LLR, compound or fusion systems: fewer than %d background speakers "
            "have two sessions and are not enrolled or tested",
            *(Path(sets).parent, MIN_SPEAKERS),
        )
    for number, fold in enumerate(folds, 1):
        (folder := Path(calibration_dir, f"fold{number}")).mkdir(parents=True)
        write_lines(folder / "held_out", sorted(fold.speakers))
        write_table(folder / "utt2spk", fold.enrolment)
        write_trials(folder / "trials", fold.trials())


if __name__ == "__main__":
    cli.run(main)
