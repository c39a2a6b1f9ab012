"""A process that outlives its launcher just long enough to end the jobs, even after `kill -9`."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def guard(cleanup: str) -> Iterator["subprocess.Popen[bytes]"]:
    """Run a shell command unless the block ends normally.

    The guard leads a process group of its own, out of reach of what kills the launcher's. It acts when its input
    closes, which the system sees to however the launcher dies.
    """
    script = f"trap '' HUP INT TERM TSTP; echo; read -r _; {cleanup}"
    pipe = subprocess.PIPE
    with subprocess.Popen(["bash", "-c", script], stdin=pipe, stdout=pipe, preexec_fn=os.setpgrp) as process:
        assert process.stdout
        process.stdout.readline()  # The traps are set.
        yield process
        process.kill()
