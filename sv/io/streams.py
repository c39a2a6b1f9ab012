"""Kaldi's extended file names: a path, `-`, `path:offset`, `command |` and `| command`.

A `Path` is only ever a file. A `str` is read by Kaldi's rules.
"""

import io
import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from sv.errors import InputError

Name = str | Path
_SHELL = ["bash", "-o", "pipefail", "-c"]
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
_WRITE_BYTES = 1 << 18  # The system takes a file in pieces of this size faster than in small ones.
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_OFFSET = re.compile(r"(.+):([0-9]{1,18})", re.DOTALL)
_RANGE = re.compile(r"(.+)\[([-0-9:, ]*)\]", re.DOTALL)


class CommandError(InputError):
    """A command in a file name failed."""


def is_input_command(name: Name) -> bool:
    return isinstance(name, str) and name.endswith("|")


def is_output_command(name: Name) -> bool:
    return isinstance(name, str) and name.startswith("|")


def is_standard_stream(name: Name) -> bool:
    return name in ("", "-")


def is_output_file(name: Name) -> bool:
    """Whether writing to this name makes a regular file, and does not feed a stream, command or device."""
    if is_standard_stream(name) or is_output_command(name) or str(name).startswith(_DESCRIPTORS):
        return False
    return os.path.isfile(name) or not os.path.exists(name)


def split_offset(name: Name) -> tuple[str, int | None]:
    """Split `path:123` into the path and the byte offset."""
    match = _OFFSET.fullmatch(name) if isinstance(name, str) else None
    return (match[1], int(match[2])) if match else (str(name), None)


def first_of_each_run(scp: str) -> str:
    """The text of an scp without most lines that are only a further offset in the file of the line above."""
    return re.sub(r"(?m)^(\S+[ \t](.+):[0-9]{1,18}\n)(?:\S+[ \t]\2:[0-9]{1,18}\n){0,999}", r"\1", scp)


def split_range(location: str) -> tuple[str, str | None]:
    """Split `path:123[0:9]` into the name and what is between the brackets."""
    match = _RANGE.fullmatch(location) if location.endswith("]") else None
    return (match[1], match[2]) if match else (location, None)


def absolute_name(path: Name) -> str:
    """A path that holds from any directory, and fits on a line of an scp file."""
    text = os.path.realpath(path) if ".." in Path(path).parts else os.path.abspath(path)  # `link/..` is not `.`.
    if _UNWRITABLE.search(text):
        raise InputError(f"{text!r}: a name with control characters, or not in UTF-8, cannot go in an scp file")
    return text


def scp_location(path: Path) -> str:
    """The scp value that means exactly this file, to us and to Kaldi, from any directory."""
    text = absolute_name(path)
    if "|" in text or text[-1].isspace() or text.endswith("]") or _OFFSET.fullmatch(text):
        return f"cat {shlex.quote(text)} |"
    return text


def _check_name(name: Name) -> None:
    if "\0" in str(name):
        raise InputError(f"{name!r} is not a file name")


def _check_status(process: "subprocess.Popen[bytes]", command: str, stderr: IO[bytes] | None = None) -> None:
    status = process.wait()
    if status in (0, 128 + signal.SIGPIPE):  # SIGPIPE within the pipeline, as in `cat big | head`, is no fault.
        return
    said = ""
    if stderr:
        stderr.seek(0)
        said = " ".join(stderr.read(300).decode(errors="replace").split())
    raise CommandError(f"command '{command.strip()}' exited with status {status}" + (said and f": {said}"))


@contextmanager
def _read_command(command: str, capture_stderr: bool) -> Iterator[IO[bytes]]:
    import tempfile

    with ExitStack() as stack:
        stderr = stack.enter_context(tempfile.TemporaryFile()) if capture_stderr else None
        process = stack.enter_context(subprocess.Popen([*_SHELL, command], stdout=subprocess.PIPE, stderr=stderr))
        stack.callback(process.terminate)  # If reading is given up, there is no waiting for the command.
        assert process.stdout
        try:
            yield process.stdout
        except InputError:
            if not process.stdout.read(1):  # The data ended early, and a failed command is the better reason.
                _check_status(process, command, stderr)
            raise
        while process.stdout.read(1 << 20):
            pass
        _check_status(process, command, stderr)


@contextmanager
def open_input(name: Name, *, capture_stderr: bool = False) -> Iterator[IO[bytes]]:
    """Open for reading. A command is read to its end, and its failure is an error.

    Args:
        capture_stderr: Keep a command's stderr for the error message instead of passing it on.
    """
    _check_name(name)
    if is_standard_stream(name):
        yield sys.stdin.buffer
    elif is_input_command(name):
        with _read_command(str(name)[:-1], capture_stderr) as stream:
            yield stream
    elif is_output_command(name):
        raise InputError(f"'{name}': a command to read from ends with '|'; one that starts with it is an output")
    else:
        path, offset = split_offset(name)
        with open(path, "rb") as stream:
            if offset:
                stream.seek(offset)
            yield stream


@contextmanager
def _write_command(command: str) -> Iterator[IO[bytes]]:
    process = subprocess.Popen([*_SHELL, command], stdin=subprocess.PIPE)
    assert process.stdin
    try:
        with process.stdin:
            yield process.stdin
    except BrokenPipeError:
        _check_status(process, command)
        raise
    finally:
        process.wait()
    _check_status(process, command)


class NamedWriter(io.FileIO):
    """A file whose write errors say which it is, since a tool may have several open."""

    def __init__(self, target: str | int, mode: str, label: Name) -> None:
        super().__init__(target, mode, closefd=isinstance(target, str))
        self._label = str(label)

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            error.filename = self._label
            raise


@contextmanager
def _write_file(name: Name) -> Iterator[IO[bytes]]:
    final = Path(os.path.realpath(name))
    if final.exists() and not os.access(final, os.W_OK):  # Renaming over it would succeed.
        raise InputError(f"{name}: the file is write-protected")
    partial = final.with_name(f".{final.name[:50]}.{os.urandom(4).hex()}.partial")
    try:
        with io.BufferedWriter(NamedWriter(str(partial), "x", name), _WRITE_BYTES) as stream:
            with suppress(FileNotFoundError):
                partial.chmod(final.stat().st_mode)
            yield stream
        partial.replace(final)
    except OSError as error:
        if error.filename == str(partial):
            error.filename = str(name)
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def open_output(name: Name) -> Iterator[IO[bytes]]:
    """Open for writing. A file appears under its name only once the block ends without an error."""
    _check_name(name)
    if is_standard_stream(name) or name == "/dev/stdout":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif is_output_command(name):
        with _write_command(str(name)[1:]) as stream:
            yield stream
    elif is_input_command(name):
        raise InputError(f"'{name}': a command to write to starts with '|'; one that ends with it is an input")
    elif split_offset(name)[1] is not None:
        raise InputError(f"'{name}': a name that ends in a colon and digits is an offset, for reading only")
    elif is_output_file(name):
        with _write_file(name) as stream:
            yield stream
    else:
        with io.BufferedWriter(NamedWriter(str(name), "a", name)) as stream:
            yield stream
