"""The screen that ends a recipe: the main table, where the rest is, and what to try next."""

import os
import shlex
from pathlib import Path

from sv.recipe.console import LOG
from sv.recipe.results import read_label
from sv.system.extractors import EXTRACTORS
from sv.system.files import Files


def shown_path(path: Path, started_in: str) -> str:
    """As it would be typed where the recipe was started."""
    path = path.absolute()
    return shlex.quote(os.path.relpath(path, started_in) if path.is_relative_to(started_in) else str(path))


def closing_screen(started_in: str, warnings: int) -> str:
    """For the run in the current directory."""
    data, results = Path("data"), Path("exp/results")
    files = {
        "Report": results / "index.html",
        "Every system": results / "results.txt",
        "Paper's tables": results / "paper_tables.txt",
        "Submission": results / "submission.csv",
        {0: "Log", 1: "Log, 1 warning"}.get(warnings, f"Log, {warnings} warnings"): LOG,
    }
    places = {name: shown_path(path, started_in) for name, path in files.items() if path.exists()}
    lines = [f"{name + ':':<{max(map(len, places)) + 2}}{path}" for name, path in places.items()]

    lines.append(f"Next, after cd {shown_path(Path(), started_in)} && . ./path.sh:")
    tries = {}
    if read_label(data) == "synthetic":
        tries["$SV_ROOT/egs/librispeech/run.sh"] = "real speech; downloads 1.7 GB"
    streams = Files(Path("exp")).description.streams
    if Path("exp/system").is_dir() and any(EXTRACTORS[stream.extractor].table(stream.options) for stream in streams):
        tries["score_trials.py exp/system ENROLL TEST TRIALS scores"] = "other vectors"
    elif Path("exp/system").is_dir():
        tries["compare_speakers.py exp/system a.wav b.wav"] = "the same speaker?"
    tries["steps/report.sh data exp OTHER"] = "set another run or score file beside this"
    lines += [f"  {command:<{max(map(len, tries))}}  # {purpose}" for command, purpose in tries.items()]
    return "\n".join([(results / "summary.txt").read_text("utf-8", "replace"), *lines])
