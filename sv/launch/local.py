"""Jobs on this machine."""

import subprocess
import time
from collections.abc import Generator, Sequence

from sv.launch.batch import Batch
from sv.launch.guard import process_group
from sv.process import cpu_count

_POLL_SECONDS = 0.02
_SECONDS_TO_CLEAN_UP = 3


def run_locally(batch: Batch, jobs: Sequence[int]) -> Generator[dict[int, str], None, None]:
    """Run jobs in one process group, so that one signal reaches all that they start."""
    limit = int(batch.options.get("max_jobs_run", cpu_count()))
    waiting = list(reversed(jobs))
    running: dict[int, subprocess.Popen[bytes]] = {}
    with process_group(_SECONDS_TO_CLEAN_UP) as start:
        while waiting or running:
            while waiting and len(running) < limit:
                job = waiting.pop()
                running[job] = start(["bash", "-c", batch.script(str(job))])
            time.sleep(_POLL_SECONDS)
            codes = {job: code for job, process in running.items() if (code := process.poll()) is not None}
            running = {job: process for job, process in running.items() if job not in codes}
            yield {job: f"exit status {code}" if code else "" for job, code in codes.items()}
