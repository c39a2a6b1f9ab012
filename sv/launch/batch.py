"""A launcher's command line, and the script that runs one of its jobs."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sv.errors import InputError

MAX_JOBS = 100_000
_RANGE = re.compile(r"([A-Za-z_]\w*)=([0-9]{1,9})(?::([0-9]{1,9}))?", re.ASCII)
_SCRIPT = """#!/usr/bin/env bash
job={job} name={name} log={log} command={command} prelude={prelude}
if [ -n "$name" ]; then log=${{log//$name/$job}} command=${{command//$name/$job}}; fi
{{ : > "$log" && exec >> "$log" 2>&1 < /dev/null; }} || exit
printf '# %s\\n# Started at %s on %s\\n#\\n' "$command" "$(date)" "$HOSTNAME"
SECONDS=0
bash -o pipefail -c "$prelude$command"
code=$?
printf '# Accounting: time=%s threads=%s\\n# Ended (code %s) at %s, elapsed time %s seconds\\n' \\
  "$SECONDS" {threads} "$code" "$(date)" "$SECONDS" || exit
exit "$code"
"""


@dataclass(frozen=True)
class Batch:
    """One command, run once for each job number with that number in place of `name`."""

    name: str  # Empty for a single job without a number.
    numbers: range
    log_pattern: str
    command: str
    options: dict[str, str]  # The `--name value` options, with underscores in their names.
    switches: list[str]  # Options with a single hyphen, which are meant for the scheduler.

    def log(self, job: int | str) -> Path:
        return Path(self.log_pattern.replace(self.name, str(job)) if self.name else self.log_pattern)

    def script(self, job: str, prelude: str = "") -> str:
        """Bash that runs a job and writes its log. `job` is a shell word that gives the number."""
        words = {"name": self.name, "log": self.log_pattern, "command": self.command, "prelude": prelude}
        words["threads"] = self.options.get("num_threads", "1")
        return _SCRIPT.format(job=job, **{field: shlex.quote(word) for field, word in words.items()})


def _set_option(options: dict[str, str], name: str, value: str) -> None:
    key = name.replace("-", "_")
    if key in ("max_jobs_run", "num_threads") and not re.fullmatch(r"[1-9][0-9]{0,8}", value):
        raise InputError(f"--{name} must be a whole number above 0, not '{value}'")
    if key == "pick" and value not in ("all", "failed", "incomplete"):
        raise InputError(f"--pick must be one of all, failed, incomplete, not '{value}'")
    # A step's own limit and the one in --cmd both hold.
    options[key] = min(value, options.get(key, value), key=int) if key == "max_jobs_run" else value


def parse_batch(words: Sequence[str]) -> Batch:
    """Parse `[options] [JOB=1:n] <log> <command>...`, where options may follow the range too."""
    rest = list(words)
    name, numbers = "", range(1, 2)
    options: dict[str, str] = {}
    switches: list[str] = []
    while len(rest) > 1 and (rest[0].startswith("-") or (not name and re.match(r"\w+=[^/]*$", rest[0]))):
        word = rest.pop(0)
        if word.startswith("--") or word == "-tc":
            option, equals, value = ("max-jobs-run" if word == "-tc" else word[2:]).partition("=")
            _set_option(options, option, value if equals else rest.pop(0))
        elif word.startswith("-"):
            count = 0 if re.fullmatch(r"-M.+", word) else {"-V": 0, "-pe": 2}.get(word, 1)
            switches += [word, *rest[:count]]
            del rest[:count]
        else:
            match = _RANGE.fullmatch(word)
            name, first, last = (match[1], int(match[2]), int(match[3] or match[2])) if match else ("", 0, 0)
            if not 1 <= first <= last < first + MAX_JOBS:
                raise InputError(f"'{word}': expected a range like JOB=1:4, from 1 up and of at most {MAX_JOBS} jobs")
            numbers = range(first, last + 1)
    if len(rest) < 2:
        raise InputError("expected a log file and a command; see --help")
    log, *command = rest
    if len(numbers) > 1 and name not in log:
        raise InputError(f"{len(numbers)} jobs would share the log {log}; put {name} in its name")
    # A word with no white space is shell syntax, such as `|`. Any other is literal text.
    quoted = (word if re.fullmatch(r"\S+", word) else shlex.quote(word) for word in command)
    return Batch(name, numbers, log, " ".join(quoted), options, switches)
