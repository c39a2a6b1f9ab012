"""Faults in what a user gave us. Tools print these as one line, without a traceback."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


class InputError(Exception):
    """Says what was found, where, and what to do about it."""


class UnusableError(InputError):
    """One utterance is silent, too short or unreadable. A tool may name it, count it and carry on."""


class NoSpeechError(UnusableError):
    """The audio could be read, but nobody speaks in it."""


def examples(items: Iterable[object], limit: int = 3) -> str:
    """List the first few items for a message: `a, b, c, ...`."""
    first = [str(item) for item in islice(items, limit + 1)]
    return ", ".join([*first[:limit], "..."] if len(first) > limit else first)


def nonempty(entries: Iterable[T], name: object) -> Iterator[T]:
    """Pass a table's entries through. Having none is an error, since that is what a failed pipe delivers."""
    empty = True
    for entry in entries:
        empty = False
        yield entry
    if empty:
        raise InputError(f"{name}: the table is empty")
