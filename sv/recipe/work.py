"""A run's work directory: taking it over safely, and clearing only what a run has made. It is the current directory."""

import fcntl
import os
import shlex
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

from sv.errors import InputError
from sv.io.text import write_lines
from sv.recipe.results import optional_lines, report_files

DATA, OLD_DATA = Path("data"), Path("exp/old_data")
_MADE = ".made"  # In data/, lists what stage 0 put there. It is empty while the stage runs.
_STAMP = Path("exp/stages/0.json")
_SCORE_NAMES = Path("exp/stages/scores")
_LINKS = ("steps", "utils", "local")


def _entries(folder: Path) -> list[str]:
    return sorted(os.listdir(folder)) if folder.is_dir() else []


def _refuse_foreign_files(work: Path, root: Path, replaces_data: bool) -> None:
    is_ours = (work / "exp/stages").is_dir()
    if not is_ours and _entries(work / "exp"):
        raise InputError(f"{work}/exp was not made by this recipe, which would overwrite it; give another --work")
    made = work / DATA / _MADE
    if (replaces_data or not is_ours) and not (made.is_file() and not made.stat().st_size):
        for entry in sorted(set(_entries(work / DATA)) - set(optional_lines(made))):
            raise InputError(
                f"{work / DATA / entry} was not made by this recipe, and stage 0 would remove it; "
                "move it, or give another --work"
            )
    for link in (work / name for name in _LINKS):
        if link.exists() and not (link.is_symlink() and is_ours) and not link.samefile(root / link.name):
            raise InputError(f"{work} has its own {link.name}/, so it belongs to something else; give another --work")


def link_toolkit(work: Path, root: Path, path_sh: Path) -> None:
    """Give a folder the links and the path.sh that steps and cluster jobs expect."""
    for link in (work / name for name in (*_LINKS, "conf")):
        if not (link.exists() and (link.samefile(root / link.name) or not link.is_symlink())):
            link.unlink(missing_ok=True)
            link.symlink_to(root / link.name)
    header = "# For cluster jobs, which source this file."
    if optional_lines(work / "path.sh")[:1] in ([], [header]):
        write_lines(work / "path.sh", [header, f". {shlex.quote(str(path_sh))}"])


def enter(work: Path, root: Path, inputs: Mapping[str, list[Path]], replaces_data: bool) -> IO[str]:
    """Check a work directory, make it the current one, and lock it for as long as the returned file is open."""
    _refuse_foreign_files(work, root, replaces_data)
    for name, paths in inputs.items():
        if any(path.is_relative_to(work / folder) for path in paths for folder in ("data", "exp")):
            raise InputError(
                f"--{name} is in {work}/data or exp, which the run overwrites; move it, or give another --work"
            )
    (work / "exp/stages").mkdir(parents=True, exist_ok=True)
    os.chdir(work)
    lock = open("exp/stages/lock", "a")  # noqa: SIM115
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"another run is using {work}; wait for it, or give another --work") from None
    for partial in Path("exp").rglob(".*.partial"):  # Left by a run that was killed.
        partial.unlink()
    if (OLD_DATA / _STAMP.name).exists():
        restore_data()
    return lock


def _list_own_data() -> None:
    write_lines(DATA / _MADE, _entries(DATA))


def begin_data() -> None:
    """Start stage 0 with an empty data/. The earlier run's is kept until the stage has succeeded."""
    shutil.rmtree(OLD_DATA, ignore_errors=True)
    if DATA.is_dir() and _STAMP.exists():
        shutil.move(DATA, OLD_DATA)
        shutil.move(_STAMP, OLD_DATA)
    if DATA.is_symlink():
        DATA.unlink()
    shutil.rmtree(DATA, ignore_errors=True)
    DATA.mkdir()
    (DATA / _MADE).touch()


def reuse_training_data() -> None:
    shutil.rmtree(DATA / "train")
    shutil.move(OLD_DATA / "train", DATA)
    for noises in OLD_DATA.glob("noises.ark"):
        shutil.copy2(noises, DATA)


def restore_data() -> None:
    """A stage 0 that fails, on a mistyped list say, leaves the run before it whole."""
    if not (OLD_DATA / _STAMP.name).exists():
        _list_own_data()
        return
    if not (OLD_DATA / "train").exists():
        shutil.move(DATA / "train", OLD_DATA)
    shutil.rmtree(DATA, ignore_errors=True)
    shutil.move(OLD_DATA, DATA)
    shutil.move(DATA / _STAMP.name, _STAMP)


def finish_data() -> None:
    _list_own_data()
    (OLD_DATA / _STAMP.name).unlink(missing_ok=True)
    shutil.rmtree(OLD_DATA, ignore_errors=True)


def remove_scores(names: Iterable[str], keep: Iterable[str] = ()) -> None:
    """Remove the score files of this run's streams, and of earlier runs'. Those that a user has added stay."""
    ours = {*names, *optional_lines(_SCORE_NAMES)}
    write_lines(_SCORE_NAMES, sorted(ours))
    for folder in Path("exp/scores").glob("*/"):
        for name in ours.difference(keep) if folder.is_dir() else ():
            (folder / name).unlink(missing_ok=True)
        if folder.is_dir() and not _entries(folder):
            folder.rmdir()
    Path("exp/scores/calibrated").unlink(missing_ok=True)


def set_report_aside() -> None:
    """A report whose scores are being replaced is stale. It waits in exp/results.old, in case the run fails."""
    if files := report_files(Path("exp/results")):
        (old := Path("exp/results.old")).mkdir(exist_ok=True)
        for file in report_files(old):
            file.unlink()
        for file in files:
            shutil.move(file, old)
