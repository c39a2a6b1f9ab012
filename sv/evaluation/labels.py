"""Names for score lists, and for what is drawn from them."""

from collections.abc import Sequence
from pathlib import Path

from sv.errors import InputError


def score_labels(paths: Sequence[str], given: str) -> list[str]:
    """The labels that were given, separated by commas; or each file's name, with its folder if two share a name."""
    names = [Path(path).name for path in paths]
    labels = [name if names.count(name) == 1 else path for name, path in zip(names, paths, strict=True)]
    if given:
        labels = [label.strip() for label in given.split(",")]
        if len(labels) != len(paths) or len(set(labels) - {""}) != len(paths):
            raise InputError(f"--labels needs a different name for each of the {len(paths)} score lists, not '{given}'")
    return labels


def titled(label: str, words: str) -> str:
    """A title with the run's label, if it has one."""
    return f"[{label}] {words}" if label else words
