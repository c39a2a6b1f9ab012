"""What a report knows of its systems: their names, what each is, their order in tables and their grouping in plots."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sv.errors import InputError

ANCHORS = [f"anchor_{metric}" for metric in ("euclidean", "angular", "correlation", "rank")]
MISMATCHED = [f"{system}_mismatched" for system in ANCHORS]
OVERVIEW = "overview"
_CURVES_PER_PLOT = 6


@dataclass(frozen=True)
class SystemInfo:
    """The defaults are those of a score file that nothing describes.

    Attributes:
        knows_others: Whether a speaker's score depends on who else is enrolled; None if that is not known.
        calibrated: Whether its scores are log likelihood ratios.
        plots: The plots that show it.
        detail: 0 if even the shortest table shows it, 1 if a short one does, and 2 if only the full one does.
    """

    about: str = "A score file that the run does not describe."
    knows_others: bool | None = None
    calibrated: bool = False
    plots: tuple[str, ...] = ("other systems",)
    detail: int = 1


@dataclass(frozen=True)
class Pair:
    """A claim that `system` makes fewer errors than `baseline`."""

    words: str
    system: str
    baseline: str


@dataclass
class Catalogue:
    """The systems of a report.

    Attributes:
        main: The score that the exported system decides by; empty if that is not known.
        claims: What the papers claim.
        comparisons: The run's systems against those from elsewhere.
    """

    systems: dict[str, SystemInfo] = field(default_factory=dict)
    main: str = ""
    claims: list[Pair] = field(default_factory=list)
    comparisons: list[Pair] = field(default_factory=list)

    def __getitem__(self, name: str) -> SystemInfo:
        return self.systems.get(name, SystemInfo())

    def in_order(self, names: Iterable[str]) -> list[str]:
        """Each once, and those with the same knowledge together."""
        present = set(names)
        listed = [name for name in self.systems if name in present] + sorted(present - self.systems.keys())
        return sorted(listed, key=lambda name: [False, True, None].index(self[name].knows_others))

    def plot_groups(self, names: Collection[str]) -> dict[str, list[str]]:
        """Systems that belong in one plot, by the plot's name."""
        groups: dict[str, list[str]] = {OVERVIEW: []}
        for name in self.in_order(names):
            for plot in self[name].plots:
                groups.setdefault(plot, []).append(name)
        plots = {}
        for plot, members in groups.items():
            count = math.ceil(len(members) / _CURVES_PER_PLOT)
            for i in range(count):
                start, end = (len(members) * edge // count for edge in (i, i + 1))
                plots[f"{plot} {i + 1}" if i else plot] = members[start:end]
        return plots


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
