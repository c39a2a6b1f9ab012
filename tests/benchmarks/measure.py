"""The cost of whole processes, each held to one thread."""

import os
import statistics
import subprocess
import sys
from typing import NamedTuple

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
CACHED_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}  # As in an installation.
# A small parent, whose memory the command does not inherit.
_PARENT = """import resource, subprocess, sys
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
if done.returncode: sys.exit(done.stderr[-2000:] or "failed")
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))"""


class Cost(NamedTuple):
    seconds: float  # Of CPU, start-up included.
    megabytes: float  # The peak of the largest process.


def once(*command):
    """Run a program with its arguments, or a single string through bash."""
    command = ["bash", "-ec", *command] if len(command) == 1 else command
    env = os.environ | ONE_THREAD | CACHED_BYTECODE
    printed = subprocess.check_output([sys.executable, "-c", _PARENT, *command], env=env)
    return Cost(*map(float, printed.split()))


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def cost(*command, runs=5):
    return median([once(*command) for _ in range(runs)])


def side_by_side(ours, peer, runs):
    """Take turns, so that a busy spell slows both."""
    return [median(costs) for costs in zip(*[(once(ours), once(peer)) for _ in range(runs)], strict=True)]
