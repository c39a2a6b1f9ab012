"""What every tool shares: options, usage, and the checks of its outputs.

A tool is its usage text (the module docstring) and a `main`, which it hands to `run`. The positional
parameters of `main` are the tool's arguments. Each keyword-only parameter is annotated with a `Settings`
class, whose fields become options. An output is annotated with a type from `sv.io.overwrite`.
"""

import inspect
import io
import logging
import shlex
import sys
from collections.abc import Callable, Container
from dataclasses import dataclass, fields
from typing import NoReturn, get_args

from sv.io.overwrite import Output, check_outputs, sign_outputs
from sv.io.streams import NamedWriter
from sv.options import describe_options, fields_of, names_a_file, parse_command_line
from sv.process import exit_after, limit_threads, program_name
from sv.settings import Settings, setting

Main = Callable[..., int | None]
log = logging.getLogger("sv")


@dataclass(frozen=True)
class StandardOptions(Settings):
    num_threads: int = setting(1, "Threads for matrix products, at most one for each CPU", minimum=1, maximum=1024)
    print_args: bool = setting(True, "Echo the command line to stderr")
    verbose: int = setting(0, "Above 0, log more; below 0, log only warnings and errors")


def _option_groups(main: Main) -> dict[str, type[Settings]]:
    parameters = inspect.signature(main, eval_str=True).parameters.values()
    return {p.name: p.annotation for p in parameters if p.kind is p.KEYWORD_ONLY}


def usage(main: Main) -> str:
    """The tool's docstring and its own options."""
    options = describe_options(fields_of(_option_groups(main).values()))
    return str(main.__globals__["__doc__"]).strip() + (f"\n\nOptions:\n{options}" if options else "")


def standard_usage(own: Container[str] = ()) -> str:
    """The options that every tool takes, without those that one describes as its `own`."""
    standard = {name: field for name, field in fields_of([StandardOptions]).items() if name not in own}
    config = f"  --{'config':<24} File of --name=value lines; may be repeated, and the command line wins"
    return f"Standard options:\n{config}\n{describe_options(standard)}"


def _files(call: inspect.BoundArguments) -> tuple[list[tuple[str, Output]], list[str]]:
    """The arguments and options that are marked as outputs, and all others that may name a file."""
    values: list[tuple[object, object]] = []
    for name, value in call.arguments.items():
        if isinstance(value, Settings):
            values += [(getattr(value, field.name), field.type) for field in fields(value) if names_a_file(field)]
        else:
            words = value if isinstance(value, tuple) else [value]
            values += [(word, call.signature.parameters[name].annotation) for word in words]
    outputs = [(str(value), mark) for value, kind in values for mark in get_args(kind) if isinstance(mark, Output)]
    return outputs, [str(value) for value, kind in values if kind is str]


def _call(main: Main, echo: bool, error_status: int | None) -> int:
    program, words = program_name(), sys.argv[1:]
    groups = _option_groups(main)
    own = fields_of(groups.values())
    if {"--help", "-h"} & set(words[: words.index("--")] if "--" in words else words):
        print(f"{usage(main)}\n\n{standard_usage(own)}", file=sys.stderr)
        # Where status 0 means "accept", a speaker or file named -h must not earn it.
        return error_status if error_status and len(words) > 1 else 0
    options, arguments = parse_command_line(words, fields_of([*groups.values(), StandardOptions]))
    settings = {name: group.from_options(options) for name, group in groups.items()}
    standard = StandardOptions.from_options({"print-args": str(echo)} | options)
    try:
        call = inspect.signature(main, eval_str=True).bind(*arguments, **settings)
    except TypeError:
        print(f"{usage(main)}\n\n{program}: wrong number of arguments ({len(arguments)})", file=sys.stderr)
        return error_status or 1
    if standard.print_args:
        sys.stderr.write(shlex.join([program, *words]) + "\n")  # In one piece, since piped tools share stderr.
    log.setLevel(logging.INFO - 10 * max(-1, min(1, standard.verbose)))
    limit_threads(1 if "num-threads" in own else standard.num_threads)  # Or it starts its own.
    bytes(30 << 20)  # After freeing this much, glibc keeps freed memory, which saves page faults on each utterance.
    # Buffered whatever PYTHONUNBUFFERED says: without a buffer, a write that is cut short passes for a whole one.
    stdout = io.BufferedWriter(NamedWriter(sys.stdout.fileno(), "w", "standard output"))
    sys.stdout = io.TextIOWrapper(stdout, "utf-8", "surrogateescape", line_buffering=True)
    outputs, inputs = _files(call)
    check_outputs(outputs, inputs, program)
    status = main(*arguments, **settings)
    sign_outputs(outputs, program)
    sys.stdout.flush()
    return status or 0


def run(main: Main, *, echo: bool = True, error_status: int | None = None) -> NoReturn:
    """Run a tool and exit: as in Kaldi, with 1 after a wrong argument count and 255 after an error.

    Args:
        echo: The default of `--print-args`.
        error_status: One status for every failure, for a tool whose status 1 is an answer.
    """
    exit_after(lambda: _call(main, echo, error_status), error_status=error_status)
