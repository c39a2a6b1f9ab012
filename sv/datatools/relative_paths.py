"""Makes the locations in a user's scp file hold from any directory."""

import os
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sv.errors import InputError
from sv.io.audio.commands import recognise, shell_words
from sv.io.lists.datadir import DataDir, Table
from sv.io.streams import absolute_name, is_input_command, scp_location, split_offset, split_range

_ABSOLUTE = re.compile(r"(?<!\S)/[\w./:+-]+")


def _bases(data_dir: Path) -> list[Path]:
    """The current directory, the recipe folder that holds `data/`, and the directory itself."""
    recipes = [
        folder.parent
        for path in (Path(absolute_name(data_dir)), data_dir.resolve())
        for folder in [parent for parent in path.parents if parent.name == "data"][:1]
    ]
    return list(dict.fromkeys(base.resolve() for base in [Path.cwd(), *recipes, data_dir]))


def _named_file(value: str) -> str | None:
    """The file that a value reads, unless it is a command that we do not know."""
    name = split_range(value)[0]
    if not is_input_command(name):
        return split_offset(name)[0]
    decoding = recognise(name)
    return str(decoding.source) if decoding else None


def _possible_files(command: str) -> set[str]:
    """Every word, option value and item of a list, also within the commands that quoted words hold."""
    words = set(re.split(r"""[\s'"=<>|;&()]+""", command))
    with suppress(ValueError):  # Unbalanced quotes are for the shell to report.
        for word in shell_words(command.removesuffix("|")):
            items = {word, *word.partition("=")[2].split(",")} if word.startswith("-") else {word}
            words |= items
            words.update(*(_possible_files(item) for item in items if item != command and re.search(r"[\s|]", item)))
    words.update([item for word in words for item in word.split(",")])
    # A word may be a specifier, such as ark:noise.ark:12.
    return words | {split_offset(re.sub(r"^(ark|scp|file)(,\w+)*:", "", word))[0] for word in words}


def _choose_base(scp: Path, names: set[str]) -> tuple[Path, set[str]]:
    """The one folder from which these relative names are read, and those of them that are files there."""
    found = {base: {name for name in names if os.path.isfile(base / name)} for base in _bases(scp.parent)}
    best = max(found, key=lambda base: len(found[base]))
    for base in [base for base in found if base != best]:
        for name in sorted(found[base]):
            if name not in found[best] or not (base / name).samefile(best / name):
                raise InputError(
                    f"{scp}: its relative paths could start from {best} or from {base}, which has its own {name}; "
                    "make them absolute"
                )
    return best, found[best]


def _relocated(value: str, file: str | None, base: Path, found: set[str]) -> str:
    if file is None:
        depends_on_directory = re.search(r"[$*?`]", value) or found & _possible_files(value)
        return f"cd {shlex.quote(str(base))} && {value}" if depends_on_directory else value
    if os.path.isabs(file):
        return value
    if decoding := recognise(value):
        return decoding._replace(source=absolute_name(base / file)).command()
    return scp_location(base / file) if value == file else absolute_name(base / file) + value.removeprefix(file)


def _survey(scp: Path, values: Iterable[str]) -> tuple[dict[str, str | None], Path, set[str]]:
    """The file that each value reads, the folder from which relative names start, and those that are files there."""
    files = {value: _named_file(value) for value in values}
    names = {name for value, file in files.items() for name in ([file] if file else _possible_files(value))}
    return files, *_choose_base(scp, {name for name in names if not os.path.isabs(name)})


def absolute_table(scp: Path, table: Table) -> Table:
    """Make relative files absolute, and start commands that may name some with `cd`."""
    table = {key: os.path.expanduser(value) for key, value in table.items()}
    files, base, found = _survey(scp, table.values())
    certain = {file for file in files.values() if file and not os.path.isabs(file)}
    if certain and not certain & found:
        folders = " or ".join(map(str, _bases(scp.parent)))
        raise InputError(
            f"{scp}: relative paths such as {min(certain)} lead to no file from {folders}; "
            "run from the folder that they start from"
        )
    return {key: _relocated(value, files[value], base, found) for key, value in table.items()}


def movable(data: DataDir, path: Path, out: Path | None = None) -> DataDir:
    """The tables of `path`, to be saved elsewhere.

    Paths stay relative, as in Kaldi, if they start from the current directory or from a folder that `out` has too.
    """
    kept = _bases(out) if out else [Path.cwd()]
    tables = dict(data.tables)
    for name in [name for name in tables if name.endswith(".scp")]:
        # Most tables are a few forms, each with many absolute paths, and need not be parsed line by line.
        forms = {_ABSOLUTE.sub("/file", value) for value in tables[name].values()}
        if _survey(path / name, forms)[1] not in kept:
            tables[name] = absolute_table(path / name, tables[name])
    return DataDir(tables)
