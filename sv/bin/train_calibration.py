#!/usr/bin/env python3
"""Fit a linear map from scores to log likelihood ratios. With several score lists, it is a fusion.

No weight is negative, so a list that does not help gets none. Use trials of other speakers than those on whom the
map will be used.

Usage: train_calibration.py [options] <trials> <calibration-out> <scores-in>...
 e.g.: train_calibration.py dev/trials fusion.json dev/svm dev/gmm
See also: apply_calibration.py
"""

from dataclasses import dataclass

from sv import cli
from sv.io.overwrite import CalibrationOut
from sv.settings import Settings, setting
from sv.system.calibrating import calibrate_lists


@dataclass(frozen=True)
class Options(Settings):
    allow_useless: bool = setting(False, "If no list helps, write weights of 0 instead of failing")


def main(trials_in: str, calibration_out: CalibrationOut, first: str, *others: str, options: Options) -> None:
    calibrate_lists(trials_in, [first, *others], calibration_out, allow_useless=options.allow_useless)


if __name__ == "__main__":
    cli.run(main)
