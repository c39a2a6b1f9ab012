"""Copies of corpus discs: their files in any letter case, and draws from their speakers."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from sv.datatools.audio_folder import files_under
from sv.errors import InputError

T = TypeVar("T")
GENDERS = {"m": "m", "male": "m", "f": "f", "female": "f"}


def list_files(root: str) -> Iterator[tuple[str, str]]:
    """Yield each file's lower-case path below `root`, and its full path. Linked folders are visited, once."""
    root = os.path.abspath(root)
    if not os.path.isdir(root):
        raise InputError(f"{root} is not a folder")
    first_names: dict[str, Path] = {}
    for path in files_under(Path(root)):
        if first_names.setdefault(os.path.realpath(path.parent), path.parent) == path.parent:
            yield str(path)[len(root) :].lower(), str(path)


def drawn(items: Iterable[T], seed: int) -> list[T]:
    """A seeded order that is the same on every machine, and that a missing item does not disturb."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{seed} {item}".encode()).digest())
