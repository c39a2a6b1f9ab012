"""Copies of corpus discs: their files in any letter case, and draws from their speakers."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from typing import TypeVar

from sv.errors import InputError

T = TypeVar("T")
GENDERS = {"m": "m", "male": "m", "f": "f", "female": "f"}


def _refuse(error: OSError) -> None:
    raise error


def list_files(root: str) -> Iterator[tuple[str, str]]:
    """Yield each file's lower-case path below `root`, and its full path. Linked folders are visited, once."""
    root = os.path.abspath(root)
    if not os.path.isdir(root):
        raise InputError(f"{root} is not a folder")
    seen = set()
    for folder, folders, names in os.walk(root, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "lost+found")
        for path in (os.path.join(folder, name) for name in sorted(names) if not name.startswith(".")):
            yield path[len(root) :].lower(), path


def drawn(items: Iterable[T], seed: int) -> list[T]:
    """A seeded order that is the same on every machine, and that a missing item does not disturb."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{seed} {item}".encode()).digest())
