#!/usr/bin/env python3
"""Fit every calibration and fusion of a run's streams, each as train_calibration.py --allow-useless would.

<scores-dir> holds `trials`, and a file for each kind of model, such as `svm` and `anti`. Each is that of all the
folds end to end, as steps/calibrate.sh joins them. The weights go to <calibration-dir>/<name>.json.

Usage: train_calibrations.py [options] <exp> <scores-dir> <calibration-dir-out>
 e.g.: train_calibrations.py exp exp/calibration/scores exp/calibration
See also: train_calibration.py, score_folds.py
"""

from pathlib import Path

from sv import cli
from sv.system.calibrating import calibrate_lists
from sv.system.files import open_files
from sv.system.outputs import calibration_inputs


def main(exp: str, scores_dir: str, calibration_dir: str) -> None:
    Path(calibration_dir).mkdir(parents=True, exist_ok=True)
    for name, kinds in calibration_inputs(open_files(Path(exp)).description.streams).items():
        lists = [Path(scores_dir, kind) for kind in kinds]
        calibrate_lists(Path(scores_dir, "trials"), lists, Path(calibration_dir, f"{name}.json"), allow_useless=True)


if __name__ == "__main__":
    cli.run(main)
