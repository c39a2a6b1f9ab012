"""Calling a tool inside the tests' process, and putting back all that a tool changes about its process."""

import gc
import logging
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import traceback
import warnings
from contextlib import ExitStack, contextmanager
from unittest import mock

_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


@contextmanager
def _redirected(name, number, file):
    """Point a standard stream at a file, both for Python and for the commands that the tool starts."""
    saved = os.dup(number)
    os.dup2(file.fileno(), number)
    try:
        with (
            open(number, "w" if number else "r", 1, "utf-8", "backslashreplace", closefd=False) as stream,
            mock.patch.object(sys, name, stream),
        ):
            try:
                yield
            finally:
                getattr(sys, name).close()  # The tool may have put in a stream of its own.
    finally:
        os.dup2(saved, number)
        os.close(saved)


def _show_warning(message, category, filename, lineno, *_):
    if not issubclass(category, DeprecationWarning | PendingDeprecationWarning | ResourceWarning):  # As Python does.
        sys.stderr.write(warnings.formatwarning(message, category, filename, lineno))


@contextmanager
def _borrowed_process(argv, cwd):
    with ExitStack() as undo:
        undo.callback(os.chdir, os.getcwd())
        os.chdir(cwd)
        undo.enter_context(mock.patch.object(sys, "argv", argv))
        undo.enter_context(mock.patch.dict(os.environ))
        undo.enter_context(mock.patch.object(logging.root, "handlers", []))
        undo.callback(logging.getLogger("sv").setLevel, logging.getLogger("sv").level)
        for level in logging.INFO, logging.DEBUG:
            undo.callback(logging.addLevelName, level, logging.getLevelName(level))
        for number in _SIGNALS:
            undo.callback(signal.signal, number, signal.getsignal(number))
        undo.enter_context(warnings.catch_warnings())
        warnings.showwarning = _show_warning
        undo.callback(gc.set_threshold, *gc.get_threshold())
        gc.freeze()
        undo.callback(gc.unfreeze)
        undo.callback(gc.collect)  # Closes what the tool left to its exit.
        yield


def _exit_status(path):
    try:
        runpy.run_path(path, run_name="__main__")
    except SystemExit as stop:
        return int(stop.code or 0)
    except Exception:
        traceback.print_exc()
        return 1
    return 0


def _text(file):
    file.seek(0)
    return file.read()


def call_tool(path, arguments, cwd):
    """What `subprocess.run` would return for a tool with an empty stdin."""
    with (
        open(os.devnull) as stdin,
        tempfile.TemporaryFile("a+", errors="replace") as stdout,
        tempfile.TemporaryFile("a+", errors="replace") as stderr,
    ):
        with (
            _redirected("stdin", 0, stdin),
            _redirected("stdout", 1, stdout),
            _redirected("stderr", 2, stderr),
            _borrowed_process([path, *arguments], cwd),
        ):
            status = _exit_status(path)
        return subprocess.CompletedProcess([path, *arguments], status, _text(stdout), _text(stderr))
