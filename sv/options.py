"""Kaldi's command lines and config files."""

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sv.errors import InputError
from sv.io.text import read_lines
from sv.settings import S, Settings, format_value, option_name, parse_value

Fields = Mapping[str, "dataclasses.Field[Any]"]


def fields_of(groups: Iterable[type[Settings]]) -> Fields:
    """The fields of several groups of settings, by option name."""
    return {option_name(field.name): field for group in groups for field in dataclasses.fields(group)}


def names_a_file(field: "dataclasses.Field[Any]") -> bool:
    """Whether an option is free text with no default, as those that name a file or table are."""
    return field.default == "" and not field.metadata["choices"]


def known_field(name: str, fields: Fields) -> "dataclasses.Field[Any]":
    if name not in fields:
        from difflib import get_close_matches

        close = get_close_matches(name, fields, n=1)
        raise InputError(f"unknown option --{name}; " + (f"did you mean --{close[0]}?" if close else "see --help"))
    return fields[name]


def read_config(path: str, fields: Fields) -> dict[str, str]:
    """Read one `--name=value` a line, with `#` comments. As in Kaldi, the last of a repeated name wins."""
    options = {}
    for where, line in read_lines(path):
        line = line.partition("#")[0].strip()
        if not line:
            continue
        match = re.fullmatch(r"--([\w-]+)(?:(?:\s*=\s*|\s+)(.*))?", line)
        if not match:
            raise InputError(f"{where}: expected --name=value, found '{line[:80]}'")
        name, value = option_name(match[1]), match[2]
        try:
            field = known_field(name, fields)
            if value is None and not isinstance(field.default, bool):
                raise InputError(f"--{name} needs a value")
            options[name] = "true" if value is None else value
            parse_value(field, options[name])
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
    return options


def read_settings(path: str, group: type[S]) -> S:
    """Read a config file that holds one group of settings."""
    return group.from_options(read_config(path, fields_of([group])))


def split_command_line(words: Sequence[str], fields: Fields) -> tuple[list[tuple[str, str]], list[str]]:
    """The options in their order, each as its name and its text, and the positional arguments."""
    options: list[tuple[str, str]] = []
    arguments: list[str] = []
    rest = list(words)
    while rest:
        word = rest.pop(0)
        if word == "--":
            arguments += rest
            break
        if not word.startswith("--"):
            arguments.append(word)
            continue
        name, equals, value = word[2:].partition("=")
        name = option_name(name)
        is_flag = name != "config" and isinstance(known_field(name, fields).default, bool)
        if not equals:
            if is_flag:
                value = rest.pop(0) if rest[:1] in (["true"], ["false"]) else "true"
            elif rest:
                value = rest.pop(0)
            else:
                raise InputError(f"--{name} needs a value")
        options.append((name, value))
    return options, arguments


def parse_command_line(words: Sequence[str], fields: Fields) -> tuple[dict[str, str], list[str]]:
    """Split into options and positional arguments. The command line wins over any `--config` file.

    As in Kaldi, the last of a repeated option wins, so a script can override what it passes on. Two different files
    for one option are an error, since whoever gives both expects both to be read.
    """
    configured: dict[str, str] = {}
    given: dict[str, str] = {}
    options, arguments = split_command_line(words, fields)
    for name, value in options:
        if name == "config":
            configured |= read_config(value, fields)
        elif names_a_file(fields[name]) and value and given.get(name, "") not in ("", value):
            raise InputError(f"--{name} takes one value, but was given '{given[name]}' and '{value}'")
        else:
            given[name] = value
    return configured | given, arguments


def describe_options(fields: Fields) -> str:
    """One line of help for each option."""
    lines = []
    for name, field in fields.items():
        choices = "|".join(map(format_value, field.metadata["choices"]))
        default = format_value(field.default)
        notes = ", ".join(filter(None, [choices, default and f"default {default}"]))
        lines.append(f"  --{name:<24} {field.metadata['help']}" + (f" ({notes})" if notes else ""))
    return "\n".join(lines)
