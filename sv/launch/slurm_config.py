"""`conf/slurm.conf`, in Kaldi's format: how a launcher's options become those of sbatch."""

import os
import re
import shlex
from collections.abc import Mapping

from sv.errors import InputError
from sv.io.text import read_lines

DEFAULT_PATH = "conf/slurm.conf"
BUILT_IN = """\
command sbatch --nodes=1 --ntasks=1
option mem=* --mem=$0
option mem=0
option num_threads=* --cpus-per-task=$0
option time=* --time=$0
option gpu=* --gres=gpu:$0
option gpu=0
"""
_OWN_OPTIONS = {"config", "max_jobs_run", "pick"}


def submit_command(options: Mapping[str, str]) -> str:
    """The shell command that submits a job with these options."""
    path = options.get("config", DEFAULT_PATH)
    if "config" in options or os.path.lexists(path):
        lines = list(read_lines(path))
    else:
        path = f"the built-in stand-in for {DEFAULT_PATH}"
        lines = [(path, line) for line in BUILT_IN.splitlines()]
    command, rules, defaults = "", {}, {}
    for where, line in lines:
        line = line.partition("#")[0].strip()
        if match := re.fullmatch(r"command\s+(.+)", line):
            command = match[1]
        elif match := re.fullmatch(r"option\s+([\w-]+)=(\S+)\s*(.*)", line):
            rules[match[1].replace("-", "_"), match[2]] = match[3]
        elif match := re.fullmatch(r"default\s+([\w-]+)=(\S+)", line):
            defaults[match[1].replace("-", "_")] = match[2]
        elif line:
            raise InputError(f"{where}: expected 'command ...', 'option name=value ...' or 'default name=value'")
    if not command:
        raise InputError(f"{path}: no line like 'command sbatch'")
    for name, value in (defaults | dict(options)).items():
        if name not in _OWN_OPTIONS:
            rule = rules.get((name, value), rules.get((name, "*")))
            if rule is None:
                raise InputError(f"--{name.replace('_', '-')} {value}: no line 'option {name}=* ...' in {path}")
            command += " " + rule.replace("$0", shlex.quote(value))
    return command
