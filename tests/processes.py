"""Watching commands while they run."""

import fcntl
import pty
import signal
import struct
import subprocess
import termios
import time
from contextlib import contextmanager, suppress
from pathlib import Path


def wait_until(condition, explain=str, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out. {explain()}"
        time.sleep(0.05)


def state_of(pid):
    """The letter that `ps` would show, and Z for a process that is no more."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def _default_signals():
    for number in signal.SIGINT, signal.SIGHUP:  # Tests run with `&` or nohup would pass them on ignored.
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def started(*command, **options):
    """Start a command in a process group of its own, as a terminal's shell does."""
    options = {"stderr": subprocess.PIPE, "start_new_session": True, "preexec_fn": _default_signals} | options
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def on_terminal(*command):
    """Run a command that must succeed with a terminal as its stderr, and return what appeared there."""
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
        with started(*command, stderr=terminal) as process:
            terminal.close()
            shown = b""
            with suppress(OSError):
                while piece := screen.read(4096):
                    shown += piece
            assert process.wait() == 0, shown
    return shown.decode(errors="replace")
