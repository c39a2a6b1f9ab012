#!/usr/bin/env python3
"""Fit each calibration and fusion of a part on the scores of its folds, into <part>/calibration/<system>.json.

Usage: fit_calibrations.py <part>
"""

from pathlib import Path

import numpy as np

from sv import cli
from sv.errors import InputError
from sv.evaluation.metrics import eer
from sv.io.models import write_calibration
from sv.io.scores import join_scores
from sv.io.trials import read_trials
from sv.recipe.folds import MIN_SPEAKERS
from sv.recipe.layout import Part
from sv.scoring.calibration import train_calibration
from sv.scoring.systems import calibration_inputs


def cannot(part: Part, reason: object) -> None:
    cli.log.warning("Cannot calibrate %s, so there are no LLR, compound or fusion systems: %s", part.folder, reason)


def main(part_dir: str) -> None:
    part = Part(Path(part_dir))
    folds = {path.parent: read_trials(path) for path in sorted(part.folder.glob("calibration/fold*/trials"))}
    if not folds:
        cannot(part, f"fewer than {MIN_SPEAKERS} background speakers have two sessions and are not enrolled or tested")
        return
    is_target = np.concatenate([np.asarray(trials.is_target) for trials in folds.values()])
    normalised = {
        kind: [
            np.concatenate([join_scores(trials, folder / f"{kind}.{index}") for folder, trials in folds.items()])
            for index in range(len(part.streams))
        ]
        for kind in ("svm", "anti")
    }
    inputs = calibration_inputs(normalised)
    try:
        calibrations = {name: train_calibration(scores, is_target) for name, scores in inputs.items()}
    except InputError as error:
        cannot(part, error)
        return
    for name, calibration in calibrations.items():
        write_calibration(part.folder / "calibration" / f"{name}.json", calibration)
        llrs = calibration.apply(inputs[name])
        cli.log.info("%s: EER %.1f %% on the folds", name, 100 * eer(llrs[is_target], llrs[~is_target]))


if __name__ == "__main__":
    cli.run(main)
