"""Jobs on this machine."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Generator, Sequence

from sv.launch.batch import Batch
from sv.launch.guard import guard

_POLL_SECONDS = 0.02
_SECONDS_TO_CLEAN_UP = 3


def _cpu_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _pass_on_suspension(group: int) -> None:
    """Let Ctrl-Z and `fg` reach the jobs."""

    def suspend(*_: object) -> None:
        os.killpg(group, signal.SIGTSTP)
        os.kill(os.getpid(), signal.SIGSTOP)
        os.killpg(group, signal.SIGCONT)

    signal.signal(signal.SIGTSTP, suspend)


def run_locally(batch: Batch, jobs: Sequence[int]) -> Generator[dict[int, str], None, None]:
    """Run jobs in the guard's process group, so that one signal reaches all that they start."""
    limit = int(batch.options.get("max_jobs_run", _cpu_count()))
    waiting = list(reversed(jobs))
    running: dict[int, subprocess.Popen[bytes]] = {}
    all_gone, held_by_jobs = os.pipe()
    with guard("kill -KILL 0") as leader:
        _pass_on_suspension(leader.pid)
        try:
            while waiting or running:
                while waiting and len(running) < limit:
                    job = waiting.pop()
                    running[job] = subprocess.Popen(
                        ["bash", "-c", batch.script(str(job))],
                        pass_fds=[held_by_jobs],
                        preexec_fn=lambda: os.setpgid(0, leader.pid),
                    )
                time.sleep(_POLL_SECONDS)
                codes = {job: code for job, process in running.items() if (code := process.poll()) is not None}
                running = {job: process for job, process in running.items() if job not in codes}
                yield {job: f"exit status {code}" if code else "" for job, code in codes.items()}
        except BaseException:
            os.killpg(leader.pid, signal.SIGTERM)  # Tools remove their partial files. The guard kills what stays.
            os.close(held_by_jobs)
            select.select([all_gone], [], [], _SECONDS_TO_CLEAN_UP)
            raise
