"""NIST's tables of who speaks on which side of which file, and the plain list that can stand in for any of them."""

import csv
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from corpus.disc import GENDERS
from sv.cli import log
from sv.errors import InputError, examples
from sv.io.text import read_lines

CORPORA = ("sre04", "sre05", "sre06", "sre08", "sre08-followup", "sre10", "sre12")
_SPELLINGS = {spelling: corpus for corpus in CORPORA for spelling in (corpus, corpus.replace("sre", "sre20"))}
_FIRST_SEPARATOR = re.compile(r"[^,;\t]*([,;\t])")
_MAP_ITEM = re.compile(r"[^:]*sp(06|08|10|12)-01(/[^:]+):\s*(\w)")


class Side(NamedTuple):
    """One channel of one file. Base names recur between corpora."""

    corpus: str
    name: str
    channel: str

    def __str__(self) -> str:
        return "-".join(self)


class Label(NamedTuple):
    side: Side
    speaker: str
    gender: str


def bad_line(where: str, line: str, expected: str) -> InputError:
    return InputError(f"{where}: expected {expected}, found '{line[:200]}'")


def base_name(path: str) -> str:
    return path.lower().rpartition("/")[2].removesuffix(".sph").removesuffix("_sre12")


def is_summed_or_excerpt(path: str) -> bool:
    """Whether a lower-case path is that of two voices in one channel, or of ten seconds cut from another file."""
    return "/summed/" in path or "/10sec/" in path


@cache
def _side(corpus: str, path: str, channel: str) -> Side:
    return Side(corpus, base_name(path), channel.lower())


def parse_side(corpus: str, path: str, channel: str, where: str) -> Side:
    if channel.lower() not in ("a", "b"):
        raise InputError(f"{where}: the side of {path} must be A or B, not '{channel}'")
    return _side(corpus, path, channel)


def parse_gender(word: str, where: str) -> str:
    if word.lower() not in GENDERS:
        raise InputError(f"{where}: the gender must be m or f, not '{word}'")
    return GENDERS[word.lower()]


def read_fields(path: str, count: int, expected: str) -> Iterator[tuple[str, list[str]]]:
    """Yield `file:line` and the fields of lines that each have so many, between blanks."""
    for where, line in read_lines(Path(path)):
        if len(fields := line.split()) != count:
            raise bad_line(where, line, expected)
        yield where, fields


def read_csv(path: str, columns: int, expected: str) -> Iterator[tuple[str, list[str]]]:
    """Yield `file:line` and the fields of rows that begin with a numeric id. A title and a header may come first.

    A spreadsheet may have saved the table with semicolons or tabs in place of its commas.
    """
    has_rows = False
    for where, line in read_lines(Path(path)):
        separator = match[1] if (match := _FIRST_SEPARATOR.match(line)) else ","
        cells = next(csv.reader([line], delimiter=separator)) if '"' in line else line.split(separator)
        fields = list(map(str.strip, cells))
        if len(fields) >= columns and fields[0].isdigit() and fields[0].isascii():
            has_rows = True
            yield where, fields
        elif any(fields) and (has_rows or re.search(r"\d{4}|\.sph", line)):
            raise bad_line(where, line, f"a numeric id first, and commas between {expected}")
    if not has_rows:
        raise InputError(f"{path}: no line has a numeric id first, and commas between {expected}")


def read_speaker_list(path: str) -> Iterator[Label]:
    """Lines of `speaker gender corpus name side`, as in the speaker_list of OpenSLR resource 15."""
    others = set()
    for where, (speaker, gender, corpus, name, channel) in read_fields(path, 5, "<speaker> m|f <corpus> <name> A|B"):
        gender = parse_gender(gender, where)
        if corpus.lower() in _SPELLINGS:
            yield Label(parse_side(_SPELLINGS[corpus.lower()], name, channel, where), speaker, gender)
        else:
            others.add(corpus)
    if others:
        log.warning("%s: passing over %s; the corpora are %s", path, examples(sorted(others)), ", ".join(CORPORA))


def _through_target_trials(path: str, corpus: str, models: Mapping[str, Label]) -> Iterator[Label]:
    """A test segment has the speaker of any model for which it is a target."""
    for where, (model, name, channel, answer, *_) in read_csv(path, 4, "<model>,<segment>,<side>,<label>,..."):
        if answer.lower() not in ("target", "nontarget"):
            raise InputError(f"{where}: the label must be target or nontarget, not '{answer}'")
        if answer.lower() == "target" and model in models:
            yield models[model]._replace(side=parse_side(corpus, name, channel, where))


def read_sre08(model_key: str, trial_key: str | None) -> Iterator[Label]:
    models = {}
    for where, (model, gender, item, speaker, *_) in read_csv(model_key, 4, "<model>,m|f,<segment>:<side>,<speaker>"):
        name, _, channel = item.partition(":")
        if speaker.isdigit():
            models[model] = Label(parse_side("sre08", name, channel, where), speaker, parse_gender(gender, where))
            yield models[model]
    if trial_key:
        yield from _through_target_trials(trial_key, "sre08", models)


def read_sre10(training_list: str, model_key: str, trial_key: str | None) -> Iterator[Label]:
    speakers = {fields[0]: fields[1] for _, fields in read_csv(model_key, 2, "<model>,<speaker>")}
    models = {}
    for where, (model, gender, item) in read_fields(training_list, 3, "<model> m|f <path>:<side>"):
        name, _, channel = item.partition(":")
        if speakers.get(model, "").isdigit():  # Others are NOT_SCORED.
            side = parse_side("sre10", name, channel, where)
            models[model] = Label(side, speakers[model], parse_gender(gender, where))
            yield models[model]
    if trial_key:
        yield from _through_target_trials(trial_key, "sre10", models)


def read_sre12_genders(speaker_table: str) -> dict[str, str]:
    return {fields[0]: parse_gender(fields[1], where) for where, fields in read_csv(speaker_table, 2, "<speaker>,m|f")}


def read_sre12_map(path: str, genders: Mapping[str, str]) -> Iterator[Label]:
    """The target speakers' sides, without summed channels and ten-second excerpts."""
    for where, line in read_lines(Path(path)):
        speaker, *rest = line.split(None, 1)
        for item in "".join(rest).lower().rstrip(", ").split(","):
            if not (match := _MAP_ITEM.fullmatch(item.strip())):
                expected = "<speaker> <path>:<side>,... with a disc tag such as sp08-01 in each path"
                raise bad_line(where, item or line, f"{expected} (or give a plain sre12_targets list)")
            if speaker not in genders:
                raise InputError(f"{where}: speaker {speaker} is in no speaker table (*speakertable*.csv)")
            if not is_summed_or_excerpt(match[2]):
                yield Label(parse_side(f"sre{match[1]}", match[2], match[3], where), speaker, genders[speaker])
