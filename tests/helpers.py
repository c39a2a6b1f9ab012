"""Running tools as a user does."""

import re
import shlex
import shutil
import subprocess
import threading
from pathlib import Path

from tests.in_process import call_tool

ROOT = Path(__file__).resolve().parent.parent
_PLAIN_WORDS = re.compile(r"""(?:[-\w ./:,=+%@]|'[^']*'|"[^"$`\\]*")+""")  # Bash would only split and unquote them.


def _is_tool(name):
    return name.endswith(".py") and Path(shutil.which(name) or "").parent == ROOT / "sv/bin"


def attempt(*command, process=False, **options):
    """Run one program with its arguments, or a single string as bash would.

    A lone tool of sv/bin runs inside this process, which saves its imports. It gets a process of its own with
    `process=True`, or with any option of `subprocess.run` but `cwd`.
    """
    is_script = len(command) == 1 and isinstance(command[0], str)
    words = command = [str(word) for word in command]
    if is_script:
        words = shlex.split(command[0]) if _PLAIN_WORDS.fullmatch(command[0]) else ["bash"]
        command = ["bash", "-o", "pipefail", "-c", command[0]]
    may_share = not process and options.keys() <= {"cwd"} and threading.current_thread() is threading.main_thread()
    if may_share and _is_tool(words[0]):
        return call_tool(shutil.which(words[0]), words[1:], options.get("cwd") or ".")
    options = {"capture_output": True, "text": True, "errors": "replace", "timeout": 900} | options
    return subprocess.run(command, check=False, **options)


def run(*command, **options):
    """Run a command that must succeed, and return its stdout."""
    result = attempt(*command, **options)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-4000:]
    return result.stdout


def refusal(*command, **options):
    """Run a command that must fail with one error line and no traceback, and return that line."""
    result = attempt(*command, **options)
    assert result.returncode != 0, result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    errors = [line for line in result.stderr.splitlines() if line.startswith("ERROR")]
    assert len(errors) == 1, result.stderr
    return errors[0]
