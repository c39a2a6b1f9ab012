"""A system's `system.json`: its settings, the hash of each of its files, and the digest that identifies it."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sv.errors import InputError
from sv.io.text import read_json, write_json

NOISES = "noises.ark"
COHORT_SCORES = "cohort_scores.mat"
_NAME, _KIND = "system.json", ("sv-system", 1)


def _hash(path: Path) -> str:
    state = hashlib.sha256()
    with open(path, "rb") as stream:
        while block := stream.read(1 << 20):
            state.update(block)
    return state.hexdigest()


def _identity(settings: object, files: Mapping[str, str]) -> str:
    """The cohort's scores follow from the other files, and their last bits depend on the processor: they stay out."""
    models = {name: value for name, value in files.items() if not name.endswith(COHORT_SCORES)}
    return hashlib.sha256(json.dumps([settings, models], sort_keys=True).encode()).hexdigest()[:16]


def write_manifest(folder: Path, settings: Mapping[str, object]) -> None:
    files = {path.relative_to(folder).as_posix(): _hash(path) for path in sorted(folder.rglob("*")) if path.is_file()}
    write_json(folder / _NAME, *_KIND, {"id": _identity(settings, files), "settings": settings, "files": files})


class Manifest:
    """Files are checked as they are asked for, so that a verification need not read the background."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        if not (folder / _NAME).is_file():
            raise InputError(f"{folder} is not a system: it has no {_NAME}; stage 8 of a recipe writes exp/system")
        document = read_json(folder / _NAME, *_KIND)
        self.id: str = document.get("id", "")
        self.settings: dict[str, Any] = document.get("settings", {})
        self.files: dict[str, str] = document.get("files", {})
        if not isinstance(self.files, dict) or self.id != _identity(self.settings, self.files):
            raise self._damaged(_NAME, "has been changed")
        for name in self.files:
            if not (folder / name).is_file():
                raise self._damaged(name, "is missing")

    def _damaged(self, name: str, fault: str) -> InputError:
        return InputError(f"the system {self._folder} is damaged: {name} {fault}; copy or export it again")

    def checked(self, name: str) -> Path:
        if name not in self.files or _hash(self._folder / name) != self.files[name]:
            raise self._damaged(name, "has been changed")
        return self._folder / name
