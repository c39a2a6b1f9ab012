"""Running tools as a user does."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def attempt(*command, **options):
    """Run one program with its arguments, or a single string through bash."""
    if len(command) == 1 and isinstance(command[0], str):
        command = ("bash", "-o", "pipefail", "-c", command[0])
    options = {"capture_output": True, "text": True, "errors": "replace", "timeout": 900} | options
    return subprocess.run([str(word) for word in command], check=False, **options)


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
