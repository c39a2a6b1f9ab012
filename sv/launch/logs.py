"""What a job's log says about it."""

import os
import re
from pathlib import Path

from sv.progress import PROGRESS_LINE

_TAIL_BYTES = 16384
_TAIL_LINES = 12


def _tail(log: Path) -> str:
    if not log.is_file():
        return ""
    with open(log, "rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return stream.read().decode(errors="replace")


def exit_code(log: Path) -> int | None:
    """The code on the closing line, which is missing while the job runs and if it was killed."""
    match = re.search(r"^# Ended \(code (\d+)(?:; signal (\d+))?\).*\n\Z", _tail(log), re.MULTILINE)
    return None if match is None else int(match[1]) or int(match[2] or 0)


def fraction_done(log: Path) -> float:
    done, total = (PROGRESS_LINE.findall(_tail(log)) or [(0, 1)])[-1]
    return min(1, int(done) / max(1, int(total)))


def last_lines(log: Path) -> list[str]:
    return [line for line in _tail(log).splitlines() if not PROGRESS_LINE.search(line)][-_TAIL_LINES:]
