#!/usr/bin/env python3
"""Lay out a folder like a work directory, to score a user's trials in it with a trained system.

Usage: prepare_trials.py [options] <system-dir> <enroll-data-dir> <test-data-dir> <trials> <dir>
"""

import os
import shutil
from pathlib import Path

from sv import cli
from sv.daily.lists import SourceSettings, read_trial_set
from sv.errors import InputError
from sv.io.folders import new_folder
from sv.io.text import write_lines
from sv.recipe.work import link_toolkit, remove_scores, set_report_aside
from sv.system.baseline import BASELINE
from sv.system.loading import StoredSystem
from sv.system.selection import SelectionSettings
from sv.system.tables import ENROLL, TEST

MARK = ".score_trials"


def main(
    system_dir: str,
    enroll: str,
    test: str,
    trials: str,
    out: str,
    *,
    selection: SelectionSettings,
    source: SourceSettings,
) -> None:
    system, folder, root = StoredSystem(system_dir), Path(out).resolve(), Path(os.environ["SV_ROOT"])
    selection.select(system)
    if folder.exists() and any(folder.iterdir()) and not (folder / MARK).exists():
        raise InputError(f"{out} holds other files; name a new folder")
    for given in map(Path, (system_dir, enroll, test, trials)):
        if any(given.resolve().is_relative_to(folder / name) for name in ("data", "exp")):
            raise InputError(f"{given} is in {out}, which is overwritten; name a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARK).touch()
    shutil.rmtree(folder / "data.new", ignore_errors=True)
    with new_folder(folder / "data.new") as data:
        trial_set = read_trial_set(system, Path(enroll), Path(test), trials, source)
        trial_set.write(data / ENROLL, data / TEST)
        write_lines(data / "test2enroll", [f"{TEST} {ENROLL}"])
        write_lines(data / "notes", trial_set.notes)
        write_lines(data / "label", [system.label])
    if Path("conf/slurm.conf").exists() and not (folder / "conf").exists():
        shutil.copytree("conf", folder / "conf")
    os.chdir(folder)
    for stale in "data", "exp/tables":
        shutil.rmtree(stale, ignore_errors=True)
    Path("data.new").rename("data")
    Path("exp/stages").mkdir(parents=True, exist_ok=True)
    set_report_aside()
    remove_scores([BASELINE, *system.outputs])
    Path("exp/system").unlink(missing_ok=True)
    Path("exp/system").symlink_to(system.files.folder)
    write_lines("exp/settings", [f"system {system.id}"])
    link_toolkit(folder, root, root / "path.sh")


if __name__ == "__main__":
    cli.run(main, echo=False)
