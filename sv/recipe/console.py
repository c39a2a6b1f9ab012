"""What a running recipe shows. All that its steps write to stderr goes to a log, and only the news to the user.

Only what is known to be chatter is held back, so an error of any shape is seen.
"""

import fcntl
import os
import re
import select
import shlex
import subprocess
import sys
import termios
import time
import tty
from contextlib import suppress
from pathlib import Path

LOG = Path("exp/log/run.log")
_ERASE_LINE = b"\033[K"
_CHATTER = re.compile(
    r"(LOG|VLOG\[\d\]) \("  # A tool's log line.
    r"|[^\s:]+\.(py|sh|pl)( |$)"  # An echoed command line.
    r"|[\w.-]+\.sh: (?!line \d+:|WARNING)"  # A step's log line, but not bash's own error.
)
_WARNING = re.compile(r"(?:[\w.-]+: )?WARNING(?: \(\S*\)|:) (.*)")
_PROGRESS = re.compile(r"LOG \(([^\[]+)\S*\) Progress: (.*)")


def _open_channel() -> tuple[int, int]:
    """The ends to read and to write. It is a terminal if stderr is, so that tools draw their progress bars."""
    if sys.stderr.isatty():
        with suppress(OSError):
            reader, writer = os.openpty()
            tty.setraw(writer)
            fcntl.ioctl(writer, termios.TIOCSWINSZ, fcntl.ioctl(sys.stderr, termios.TIOCGWINSZ, bytes(8)))
            return reader, writer
    return os.pipe()


class Console:
    """Reads the script's stderr, and takes the supervisor's own log lines as a stream.

    Attributes:
        writer: The descriptor to give the script as its stderr.
        warnings: Those that were shown.
    """

    def __init__(self) -> None:
        self._reader, self.writer = _open_channel()
        self.warnings: set[str] = set()
        self._log: Path | None = None
        self._pending = b""
        self._has_bar = False

    def open_log(self, command: list[str]) -> None:
        """Start this run's part of the log, in the current directory. Until then everything is shown."""
        self._log = LOG.absolute()
        self._log.parent.mkdir(parents=True, exist_ok=True)
        self._record(f"# {time.strftime('%Y-%m-%d %H:%M:%S')}: {shlex.join(command)}")
        self._record(f"# To repeat a step, copy its line after: cd {shlex.quote(os.getcwd())} && . ./path.sh")

    def _record(self, line: str) -> None:
        if self._log:
            with suppress(OSError), self._log.open("ab") as log:  # A full disk must not hide the error about it.
                log.write(os.fsencode(line) + b"\n")

    def _show(self, text: bytes) -> None:
        sys.stderr.buffer.write(_ERASE_LINE + text if self._has_bar else text)
        sys.stderr.buffer.flush()
        self._has_bar = text.endswith(b"\r") and sys.stderr.isatty()

    def say(self, line: str) -> None:
        """Show a line, and log it."""
        self._record(line)
        self._show(os.fsencode(line) + b"\n")

    def _pass_on(self, line: str) -> None:
        self._record(line)
        if warning := _WARNING.match(line):
            if warning[1] in self.warnings:
                return
            self.warnings.add(warning[1])
            line = f"WARNING: {warning[1]}"
        elif progress := _PROGRESS.match(line):
            line = f"{progress[1]}: {progress[2]}"
        elif self._log and _CHATTER.match(line):
            return
        self._show(os.fsencode(line) + b"\n")

    def _read(self) -> None:
        """Each frame of a progress bar ends at a carriage return, and is not logged."""
        *pieces, self._pending = re.split(rb"(?<=[\r\n])", self._pending + os.read(self._reader, 1 << 16))
        for piece in pieces:
            if piece.endswith(b"\n"):
                self._pass_on(os.fsdecode(piece[:-1]))
            else:
                self._show(piece)

    def write(self, text: str) -> None:
        self._pass_on(text.removesuffix("\n"))

    def follow(self, process: "subprocess.Popen[bytes]") -> None:
        """Pass on what a process writes, until it ends."""
        while process.poll() is None:
            if select.select([self._reader], [], [], 0.02)[0]:
                self._read()
        self.flush()

    def flush(self) -> None:
        while select.select([self._reader], [], [], 0)[0]:
            self._read()
        if self._pending:
            self._pass_on(os.fsdecode(self._pending))
            self._pending = b""
