#!/usr/bin/env python3
"""Make <exp>/system from the models of a finished run, or say why they cannot make one.

Usage: export_system.py <data> <exp>
"""

import shutil
from pathlib import Path

from sv import cli
from sv.recipe.systems import replace_system
from sv.system.export import export_system
from sv.system.files import NOISES, Files
from sv.system.loading import load_system
from sv.system.system import System


def obstacle(run: System, data: Path) -> str | None:
    if run.takes_audio and not (data / "train/wav.scp").exists():
        return "the run had features and no audio, so its front end is unknown"
    if run.scores not in run.outputs or not run.outputs[run.scores].calibration:
        return "the run's scores are not calibrated"
    return None


def main(data_dir: str, exp_dir: str) -> None:
    data, exp = Path(data_dir), Path(exp_dir)
    files, new = Files(exp), exp / "system.new"
    run = load_system(files)
    shutil.rmtree(new, ignore_errors=True)
    if reason := obstacle(run, data):
        cli.log.warning("No system to enrol and verify with: %s", reason)
    else:
        export_system(run, files, data / NOISES, new)
    replace_system(exp / "system", None if reason else new)


if __name__ == "__main__":
    cli.run(main)
