"""What both launchers do around the running of jobs: pick them, wait for them and report failures."""

import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import NoReturn

from sv import process
from sv.errors import examples
from sv.launch.batch import Batch, parse_batch
from sv.launch.logs import exit_code, last_lines
from sv.launch.meter import meter

# Runs jobs, and keeps yielding those that have just ended, each with why it failed or else "". Closing it ends them.
Backend = Callable[[Batch, Sequence[int]], Generator[dict[int, str], None, None]]


def _kept_outcomes(batch: Batch) -> dict[int, str]:
    """The outcomes of an earlier run that `--pick` leaves standing."""
    pick = batch.options.get("pick", "all")
    codes = {} if pick == "all" else {job: exit_code(batch.log(job)) for job in batch.numbers}
    return {
        job: f"exit status {code}" if code else ""
        for job, code in codes.items()
        if code == 0 or (code and pick == "incomplete")
    }


def _report(batch: Batch, failures: dict[int, str]) -> None:
    program, first = process.program_name(), batch.log(min(failures))
    if len(batch.numbers) == 1:
        summary = f"job failed ({failures[min(failures)]}), log is in {first}"
    else:
        reasons = examples(f"job {job}: {reason}" for job, reason in sorted(failures.items()))
        summary = f"{len(failures)} / {len(batch.numbers)} failed ({reasons}), log is in {batch.log('*')}"
    if lines := last_lines(first):
        print(f"{program}: the end of {first}:", *lines, sep="\n", file=sys.stderr)
    print(f"{program}: {summary}", file=sys.stderr)


def _launch(backend: Backend, usage: str) -> int:
    words = sys.argv[1:]
    if words[:1] in ([], ["--help"], ["-h"]):
        print(usage.strip(), file=sys.stderr)
        return 0 if words else 1
    batch = parse_batch(words)
    outcomes = _kept_outcomes(batch)
    jobs = [job for job in batch.numbers if job not in outcomes]
    for log in map(batch.log, jobs):
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(b"")  # An earlier run's closing line must not be taken for this one's.
    if jobs:
        ended: dict[int, str] = {}
        with closing(backend(batch, jobs)) as running, meter(batch, jobs) as update:
            for news in running:
                ended |= news
                update(ended)
        outcomes |= ended
    if failures := {job: reason for job, reason in outcomes.items() if reason}:
        _report(batch, failures)
    return 1 if failures else 0


def launch(backend: Backend, usage: str | None) -> NoReturn:
    process.exit_after(lambda: _launch(backend, str(usage)), error_status=1)
