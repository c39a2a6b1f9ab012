"""The options of a recipe's run.sh.

A value comes from, in rising order: its default, the preset, what earlier runs in the work directory were given, and
the command line. An option whose help starts with DIR: or FILE: names one that exists.
"""

import dataclasses
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from sv.errors import InputError
from sv.io.kaldi.objects import located
from sv.io.text import read_lines
from sv.options import Fields, describe_options, fields_of, known_field, split_command_line
from sv.recipe.settings import STREAM_GROUPS, Invocation, RunSettings
from sv.settings import Settings, format_value, option_name, parse_value, setting

Values = dict[str, list[str]]  # By option name. Only an option that is declared as an array has several.

_DECLARATION = re.compile(r"^([a-z][a-z0-9_]*)=([^#\s]*)\s+# (.*)$", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^\s*([A-Za-z_]\w*)=", re.MULTILINE)
_FORGOTTEN = ("stage", "stop-stage", "work")
_OF_SOME_RECIPES = ("mismatched-anchors",)  # A preset may set it, though only some recipes declare it.


def read_assignments(path: Path) -> dict[str, str]:
    """A preset, a stream or a --config file: lines of `name=value`, which bash evaluates."""
    script = "\n".join(line for _, line in read_lines(path))
    names = _ASSIGNMENT.findall(script)
    report = "".join(f"\nprintf '%s\\0' \"${name}\"" for name in names)
    result = subprocess.run(["bash", "-ec", f"{{ :\n{script}\n}} >&2{report}"], capture_output=True, check=False)
    if result.returncode:
        raise InputError(f"{path} is not a file of name=value lines")
    return dict(zip(map(option_name, names), map(os.fsdecode, result.stdout.split(b"\0")), strict=False))


def normal_value(name: str, text: str, fields: Fields) -> str:
    """The one spelling of a value, so that 2.0 is no change from 2."""
    if "\n" in text:
        raise InputError(f"--{name} has a line break in its value")
    return format_value(parse_value(known_field(name, fields), text))


def path_kind(field: "dataclasses.Field[Any]") -> str:
    """`DIR`, `FILE`, or nothing."""
    match = re.match(r"(DIR|FILE):", field.metadata["help"])
    return match[1] if match else ""


def is_address(value: str) -> bool:
    """Whether the value of a FILE option is something to download."""
    return bool(re.match(r"[a-z]+://", value))


def is_stream_file(word: str) -> bool:
    return not re.fullmatch(r"[\w-]+", word)


def stream_words(streams: str) -> list[str]:
    try:
        return shlex.split(streams)
    except ValueError as error:
        raise InputError(f"--streams: {error}") from None


def _declared_default(text: str) -> Any:
    if text in ("true", "false"):
        return text == "true"
    return int(text) if text.isdigit() else "" if text == "()" else text


class Options:
    """The settled options of one run of a recipe.

    Attributes:
        own: The names of the options that run.sh declares, in lines such as `seed=0  # help`.
        arrays: Those of them that may be repeated, which are declared as `name=()`.
        given: What this run and the earlier ones in its work directory were given.
    """

    def __init__(self, script: Path, root: Path, default_cmd: str) -> None:
        self.script, self.root, self.recipe = script, root, script.parent.resolve()
        self._text = script.read_text()
        declared = _DECLARATION.findall(self._text)
        recipe_fields = [(name, str, setting(_declared_default(text), help)) for name, text, help in declared]
        own = fields_of([dataclasses.make_dataclass("Recipe", recipe_fields, bases=(Settings,), frozen=True)])
        self.own, self.arrays = list(own), [option_name(name) for name, text, _ in declared if text == "()"]
        for_streams = {name: f for name, f in fields_of(STREAM_GROUPS).items() if f.metadata["stage"] is not None}
        shared = sorted(
            {**fields_of([RunSettings]), **for_streams}.items(), key=lambda item: item[1].metadata["stage"] or 0
        )
        self.fields: Fields = {**own, **fields_of([Invocation]), **dict(shared)}
        self._defaults = {name: [format_value(field.default)] for name, field in self.fields.items()}
        preset = re.findall(r"(?m)^preset=(\S+)", self._text)
        self._defaults |= {name: [] for name in self.arrays} | {
            "cmd": [default_cmd],
            "preset": preset[:1] or ["svm-paper"],
        }
        self.given: Values = {}
        self.values = self._with_presets()

    def __getitem__(self, name: str) -> str:
        return "".join(self.values.get(name, [])[-1:])

    def flat(self) -> dict[str, str]:
        return {name: self[name] for name in self.values}

    @property
    def work(self) -> Path:
        return Path(self["work"] or self.recipe).resolve()

    def paths(self, name: str) -> list[Path]:
        """The files or folders that an option names, if it is of that kind."""
        values = self.values[name] if path_kind(self.fields[name]) else []
        return [self.find(value) for value in values if value and not is_address(value)]

    def find(self, path: str) -> Path:
        """A path from a preset, which starts in the work directory if that has its own conf/."""
        own = self.work / path
        return own if own.exists() and not (self.work / "conf").is_symlink() else self.root / path

    def usage(self) -> str:
        opening = re.match(r"#!.*\n((?:#.*\n)*)", self._text)
        shown: dict[str, Any] = {}
        for name, field in self.fields.items():
            metadata = dict(field.metadata)
            if metadata["stage"] is not None:
                metadata["help"] += f" [stage {metadata['stage']}]"
            shown[name] = dataclasses.field(default=self[name], metadata=metadata)
        return re.sub(r"(?m)^# ?", "", opening[1] if opening else "") + f"\nOptions:\n{describe_options(shown)}"

    def _from_file(self, path: Path, ignored: Iterable[str] = ()) -> Values:
        assignments = {name: text for name, text in read_assignments(path).items() if name not in ignored}
        with located(path):
            return {name: [normal_value(name, text, self.fields)] for name, text in assignments.items()}

    def _with_presets(self) -> Values:
        values = self._defaults | self.given
        name = values["preset"][-1]
        has_demo = values.get("demo") == ["true"] and (self.root / "conf" / f"{name}-demo.preset").is_file()
        for preset in [name, f"{name}-demo"] if has_demo else [name]:
            if not (path := self.root / "conf" / f"{preset}.preset").is_file():
                known = " ".join(sorted(path.stem for path in self.root.glob("conf/*.preset")))
                raise InputError(f"no preset '{preset}' in conf/; there are: {known}")
            values |= self._from_file(path, set(_OF_SOME_RECIPES) - self.fields.keys())
        return values | self.given

    def _absolute(self, name: str, value: str) -> str:
        """The run will leave the current directory, so paths on the command line become absolute."""
        field = self.fields[name]
        kind = "" if is_address(value) and is_address(str(field.default)) else path_kind(field)
        if name == "streams":
            return shlex.join(os.path.abspath(word) if is_stream_file(word) else word for word in stream_words(value))
        if name == "cmd" and re.match(r"[^/\s]\S*/", value) and not (self.recipe / value.split()[0]).exists():
            return f"{os.getcwd()}/{value}"
        if value and kind and not (os.path.isdir(value) if kind == "DIR" else os.path.isfile(value)):
            raise InputError(f"--{name}: no such {'folder' if kind == 'DIR' else 'file'}: {value}")
        if value and kind == "FILE":
            return str(Path(value).parent.resolve() / Path(value).name)
        return os.path.realpath(value) if value and kind else value

    def _read_command_line(self, words: Sequence[str]) -> Values:
        pairs, arguments = split_command_line(words, self.fields)
        if arguments:
            raise InputError(f"unexpected argument '{arguments[0]}'; see --help")
        configured: Values = {}
        given: Values = {}
        for name, text in pairs:
            if name == "config":
                configured |= self._from_file(Path(text))
            else:
                given.setdefault(name, []).append(normal_value(name, text, self.fields))
        given = {
            name: [self._absolute(name, value) for value in values] for name, values in (configured | given).items()
        }
        for name, values in given.items():
            if name not in self.arrays and (path_kind(self.fields[name]) or name == "streams") and len(set(values)) > 1:
                raise InputError(f"--{name} is given twice, but takes one value; {values[0]} would be ignored")
        return {name: values if name in self.arrays else values[-1:] for name, values in given.items()}

    def _recall(self, given: Mapping[str, list[str]], work: Path) -> Values:
        """What earlier runs were given. Naming a corpus ends a demo, and forgets it."""
        path, earlier = work / "exp/options", Values()
        for _, line in read_lines(path) if path.is_file() else ():
            name, _, value = line.partition(" ")
            earlier.setdefault(option_name(name), []).append(value)
        was_demo, is_demo = earlier.get("demo") == ["true"], given.get("demo") == ["true"]
        if path.is_file() and is_demo and not was_demo and (work / "data").exists():
            raise InputError(f"{work} holds a run on a real corpus, which --demo would overwrite; give another --work")
        if was_demo and not is_demo and any(path_kind(self.fields[n]) for n in given if n in self.own and n != "noise"):
            return {}
        for name in earlier.keys() - self.fields.keys():
            raise InputError(f"{path} has --{name}, which this recipe lacks; delete that line, or give another --work")
        with located(path):
            return {name: [normal_value(name, text, self.fields) for text in texts] for name, texts in earlier.items()}

    def settle(self, words: Sequence[str]) -> None:
        """Take in a command line, and refuse any value that a later stage would."""
        given = self._read_command_line(words)
        work = Path(given.get("work", [""])[0] or self.recipe).resolve()
        self.given = self._recall(given, work) | given | {"work": [str(work)]}
        self.values = self._with_presets()
        groups: list[type[Settings]] = [Invocation, RunSettings, *STREAM_GROUPS]
        for group in groups:
            group.from_options(self.flat())
        launcher = self["cmd"].split()[0]
        places = [f"{folder}/{launcher}" for folder in (work, self.root) if "/" in launcher]
        if not any(shutil.which(place) for place in (launcher, *places)):
            raise InputError(f"--cmd: {launcher} is not on PATH, or is not a program")

    def remembered(self) -> Iterator[str]:
        """The lines of exp/options."""
        for name in sorted(self.given.keys() - set(_FORGOTTEN)):
            yield from (f"{name.replace('-', '_')} {value}" for value in self.given[name])

    def stage_of(self, name: str) -> int | None:
        """The first stage that an option affects. A recipe's own belong to stage 0."""
        return 0 if name in self.own and name != "preset" else self.fields[name].metadata["stage"]
