"""Jobs as the tasks of one Slurm job array."""

import logging
import os
import re
import shlex
import subprocess
import time
from collections.abc import Generator, Sequence
from itertools import groupby

from sv.errors import InputError
from sv.launch.batch import Batch
from sv.launch.guard import guard
from sv.launch.logs import exit_code
from sv.launch.slurm_config import submit_command

log = logging.getLogger(__name__)

SECONDS_FOR_LOGS = 90  # A network file system may show a worker's files this late.
_FAILED = {"BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}
_PRELUDE = "if [ -f path.sh ]; then . ./path.sh; fi\n"


def _array(jobs: Sequence[int], limit: str | None) -> str:
    """Job numbers as sbatch wants them: `1-3,7-7%2`."""
    runs = ([job for _, job in run] for _, run in groupby(enumerate(jobs), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" for run in runs) + (f"%{limit}" if limit else "")


def _cluster_options(command: str) -> list[str]:
    """What sends squeue and scancel to the cluster that a submission names, with -M or --clusters."""
    named = re.findall(r"""(?<!\S)(?:-M\s*|--clusters?(?:=|\s+))['"]?([^\s'"]+)""", command)
    clusters = named[-1] if named else os.environ.get("SBATCH_CLUSTERS")
    return [f"--clusters={os.path.expandvars(clusters)}"] if clusters else []


def _states(selection: Sequence[str]) -> dict[int, str] | None:
    """The state of each task that Slurm still remembers. None if it does not answer."""
    command = ["squeue", "--noheader", "--all", "--array", "--states=all", *selection, "--format=%K %T"]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode:
        log.warning("Still waiting, though squeue failed: %s", " ".join(result.stderr.split()))
        return None
    return {int(job): state for job, state in re.findall(r"^(\d+) (\w+)$", result.stdout, re.MULTILINE)}


def _watch(batch: Batch, jobs: Sequence[int], selection: Sequence[str]) -> Generator[dict[int, str], None, None]:
    """Only its log proves that a task succeeded. Only Slurm knows that one failed and will not be requeued."""
    pending = set(jobs)
    gone_since: dict[int, float] = {}
    start = time.monotonic()
    while pending:
        time.sleep(min(10, 0.3 + (time.monotonic() - start) / 20))
        states, now = _states(selection), time.monotonic()
        ended = {}
        for job in pending:
            code = exit_code(batch.log(job))
            state = "UNKNOWN" if states is None else states.get(job, "GONE")
            if code == 0:
                ended[job] = ""
            elif code and state in ("FAILED", "GONE"):
                ended[job] = f"exit status {code}"
            elif state in _FAILED:
                ended[job] = f"Slurm state {state}"
            elif state in ("COMPLETED", "GONE") and now - gone_since.setdefault(job, now) > SECONDS_FOR_LOGS:
                ended[job] = "it left the queue with its log unfinished; the workers must share this directory"
        pending -= ended.keys()
        yield ended


def run_on_slurm(batch: Batch, jobs: Sequence[int]) -> Generator[dict[int, str], None, None]:
    # The name is known before sbatch answers, so the tasks can be cancelled at any moment.
    name = re.sub(r"[^\w.]", "_", batch.log("").stem, flags=re.ASCII).strip(".") + "." + os.urandom(4).hex()
    array = _array(jobs, batch.options.get("max_jobs_run"))
    ours = [*batch.switches, f"--job-name={name}", f"--array={array}", "--output=/dev/null", "--error=/dev/null"]
    command = f"{submit_command(batch.options)} {shlex.join(ours)}"
    script = batch.script("$SLURM_ARRAY_TASK_ID", _PRELUDE)
    selection = [f"--name={name}", *_cluster_options(command)]
    with guard(f"scancel --quiet {shlex.join(selection)} 2> /dev/null") as canceller:
        assert canceller.stdin
        result = subprocess.run(
            ["bash", "-c", command],
            input=os.fsencode(script),
            capture_output=True,
            pass_fds=[canceller.stdin.fileno()],  # The guard waits for a submission that is under way.
            check=False,
        )
        if result.returncode:
            said = " ".join(result.stderr.decode(errors="replace").split())
            raise InputError(f"Slurm did not take the jobs: {said} (from: {command})")
        yield from _watch(batch, jobs, selection)
