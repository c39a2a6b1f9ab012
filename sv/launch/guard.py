"""A process that outlives its launcher just long enough to end the jobs, even after `kill -9`."""

import os
import select
import signal
import subprocess
from collections.abc import Callable, Iterator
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


def _pass_on_suspension(group: int) -> None:
    """Let Ctrl-Z and `fg` reach the jobs."""

    def suspend(*_: object) -> None:
        os.killpg(group, signal.SIGTSTP)
        os.kill(os.getpid(), signal.SIGSTOP)
        os.killpg(group, signal.SIGCONT)

    signal.signal(signal.SIGTSTP, suspend)


@contextmanager
def process_group(seconds_to_clean_up: float) -> Iterator[Callable[..., "subprocess.Popen[bytes]"]]:
    """Yield a function that starts commands. They and their children are ended if the block fails, or we are killed."""
    all_gone, held_by_members = os.pipe()
    with guard("kill -KILL 0") as leader:

        def start(command: list[str], stderr: int | None = None) -> "subprocess.Popen[bytes]":
            return subprocess.Popen(
                command, pass_fds=[held_by_members], stderr=stderr, preexec_fn=lambda: os.setpgid(0, leader.pid)
            )

        _pass_on_suspension(leader.pid)
        try:
            yield start
        except BaseException:
            os.killpg(leader.pid, signal.SIGTERM)  # Tools remove their partial files. The guard kills what stays.
            os.close(held_by_members)
            select.select([all_gone], [], [], seconds_to_clean_up)
            raise
        finally:
            signal.signal(signal.SIGTSTP, signal.SIG_DFL)
