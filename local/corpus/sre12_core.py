"""The trials of SRE12's core task: NIST's key, NIST's index, or a plain list."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from sys import intern
from typing import NamedTuple

from corpus.sre_lists import Side, bad_line, parse_side, read_csv
from sv.errors import InputError
from sv.io.text import read_lines

CONDITIONS = {"cc1": "Int-clean", "cc2": "Tel-clean", "cc3": "Int-noise", "cc4": "Tel-noise", "cc5": "Tel-room-noise"}
_ANSWERS = {"target": "target", "known": "nontarget known", "unknown": "nontarget unknown"}


class Trial(NamedTuple):
    model: str
    side: Side
    path: str  # As NIST spells it.
    words: str  # The label and flags of a line of `trials`.


def _trial(fields: list[str], words: str, where: str) -> Trial:
    model, path = intern(fields[0]), intern(fields[1])  # Millions of trials share them.
    return Trial(model, parse_side("sre12", path, fields[2], where), path, words)


@cache
def _key_words(label: str, extra: str, *flags: str) -> str | None:
    """What columns 4 to 10 of the key say, or None where that is not certain."""
    label, both = label.lower(), f"{label} {extra}".lower()
    if label in ("target", "known_target"):
        answer = "target"
    elif "non" in label and "target" in label and "known" in both:
        answer = "unknown" if "unknown" in both else "known"
    else:
        return None
    if not {flag.lower() for flag in flags} <= {"y", "n"}:
        return None
    return " ".join([_ANSWERS[answer], *(cc for cc, flag in zip(CONDITIONS, flags, strict=True) if flag in "Yy")])


def read_key(path: str) -> Iterator[Trial]:
    expected = (
        "<speaker>,<path>,<side>, two columns that say target or known or unknown non-target, and five Y/N flags "
        "(or give a plain sre12_trials list)"
    )
    for where, fields in read_csv(path, 10, expected):
        if not (words := _key_words(*fields[3:10])):
            raise bad_line(where, ",".join(fields), expected)
        yield _trial(fields, words, where)


def read_index(path: str) -> Iterator[Trial]:
    for where, fields in read_csv(path, 3, "<speaker>,<path>,<side>"):
        yield _trial(fields, "", where)


def read_plain_trials(path: str) -> Iterator[Trial]:
    for where, line in read_lines(Path(path)):
        fields, words = line.split(), line.lower().split()[3:]
        if not words or words[0] not in _ANSWERS or not CONDITIONS.keys() >= set(words[1:]):
            raise bad_line(where, line, "<speaker> <name> A|B target|known|unknown [cc1 ... cc5]")
        yield _trial(fields, " ".join([_ANSWERS[words[0]], *words[1:]]), where)


def by_pair(trials: Iterator[Trial], path: str) -> dict[tuple[str, Side], Trial]:
    """Trials by model and side, in the file's order."""
    found: dict[tuple[str, Side], Trial] = {}
    for trial in trials:
        if found.setdefault((trial.model, trial.side), trial) is not trial:
            raise InputError(f"{path}: the trial of {trial.model} against {trial.side} is listed twice")
    if not found:
        raise InputError(f"{path} has no trials")
    return found
