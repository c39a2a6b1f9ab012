"""Scores from elsewhere, to be set beside a run's own: another run, or the score files of another toolkit."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.evaluation.scored_set import ScoredSet
from sv.evaluation.systems import Catalogue, Pair, SystemInfo
from sv.io.lists.scores import match_pairs, match_scores, refuse_missing
from sv.recipe.catalogue import read_catalogue
from sv.recipe.results import optional_lines, read_label, read_pairs, read_scored_set

PLOT = "comparison"


class Rival(ABC):
    """Its systems go by its `name`, which is followed by their own if it has several."""

    def __init__(self, name: str, test_sets: Sequence[str]) -> None:
        self.name, self.test_sets = name, test_sets
        self.label = ""
        self.notes: list[str] = []

    @abstractmethod
    def scores(self, ours: ScoredSet) -> dict[str, FloatArray]:
        """In the order of our trials, with minus infinity for those that it did not score."""

    @abstractmethod
    def join(self, catalogue: Catalogue) -> None:
        """Add its systems to a run's catalogue, and the pairs that are to be compared."""


def _beats(system: str, baseline: str) -> Pair:
    return Pair(f"{system} beats {baseline}", system, baseline)


class OtherRun(Rival):
    def __init__(self, name: str, work: Path) -> None:
        self._data, self._exp = work / "data", work / "exp"
        self._enrolment = read_pairs(self._data)
        super().__init__(name, list(self._enrolment))
        self.label = f"{name}: {label}" if (label := read_label(self._data)) else ""
        self.notes = [f"{name} is the run in {work}", *(f"{name}: {n}" for n in optional_lines(self._data / "notes"))]

    def scores(self, ours: ScoredSet) -> dict[str, FloatArray]:
        theirs = read_scored_set(self._data, self._exp, ours.name, self._enrolment[ours.name])
        rows = match_pairs(ours.trials, theirs.trials, np.arange(len(theirs.trials), dtype=float))
        if len(theirs.trials) == len(ours.trials) and not np.isnan(rows).any():
            order, labels = rows.astype(int), (ours.trials.is_target, theirs.trials.is_target)
            if labels[0] is None or labels[1] is None or np.array_equal(labels[0], labels[1][order]):
                return {f"{self.name}:{system}": values[order] for system, values in theirs.scores.items()}
        raise InputError(
            f"{self._data / ours.name / 'trials'} has other trials or labels than this run's {ours.name}; "
            "runs can be compared only on the same trials"
        )

    def join(self, catalogue: Catalogue) -> None:
        theirs = read_catalogue(self._data, self._exp)
        main = theirs.main or catalogue.main
        added = {
            system: {f"{self.name}:{system}": replace(info, plots=(PLOT,) if system == main else ())}
            for system, info in theirs.systems.items()
        }
        pairs = [(catalogue.main, main), *((system, system) for system in catalogue.systems)]
        catalogue.comparisons += [_beats(a, f"{self.name}:{b}") for a, b in dict.fromkeys(pairs)]
        systems: dict[str, SystemInfo] = {}
        for system, info in catalogue.systems.items():  # Each of theirs goes below its namesake.
            systems |= {system: info} | added.pop(system, {})
        catalogue.systems = systems | {name: info for entry in added.values() for name, info in entry.items()}


class ScoreFiles(Rival):
    def __init__(self, name: str, path: Path, files: dict[str, Path], reject_missing: bool) -> None:
        super().__init__(name, list(files))
        self._path, self._files, self._reject_missing = path, files, reject_missing

    def scores(self, ours: ScoredSet) -> dict[str, FloatArray]:
        values = match_scores(ours.trials, self._files[ours.name])
        missing = np.isnan(values)
        if not self._reject_missing or missing.all():
            refuse_missing(ours.trials, missing & ~ours.skipped, self._files[ours.name])
        return {self.name: np.where(missing, -np.inf, values)}

    def join(self, catalogue: Catalogue) -> None:
        if self.name in catalogue.systems:
            raise InputError(f"the run has a system called {self.name} too; give another name, as NAME={self._path}")
        ours = [catalogue.main] if catalogue.main else list(catalogue.systems)
        catalogue.comparisons += [_beats(system, self.name) for system in ours]
        catalogue.systems[self.name] = SystemInfo(f"The scores in {self._path}.", plots=(PLOT,))


def _open_rival(word: str, test_sets: Sequence[str], reject_missing: bool) -> Rival:
    named = None if Path(word).exists() else re.fullmatch(r"([\w.+-]+)=(.+)", word, re.DOTALL)
    path = Path(named[2] if named else word)
    if not path.exists():
        raise InputError(f"{path}: no such file or directory")
    if (path / "scores").is_dir() and path.absolute().name == "exp":
        path = path.absolute().parent
    name = named[1] if named else re.sub(r"[^\w.+-]+", "_", path.resolve().name)
    if (path / "data/test2enroll").is_file():
        return OtherRun(name, path)
    if path.is_dir():
        return ScoreFiles(name, path, {s: path / s for s in test_sets if (path / s).is_file()}, reject_missing)
    if len(test_sets) > 1:  # Noisy copies keep their ids, so the ids do not say which set was scored.
        raise InputError(f"say with --test-set which of {', '.join(test_sets)} the scores in {path} belong to")
    return ScoreFiles(name, path, {test_sets[0]: path}, reject_missing)


def open_rivals(
    words: Sequence[str], test_sets: Sequence[str], catalogue: Catalogue, reject_missing: bool
) -> list[Rival]:
    """Open each `[name=]path`, and add its systems to the catalogue."""
    rivals: list[Rival] = []
    if words and catalogue.main:
        main = catalogue[catalogue.main]
        catalogue.systems[catalogue.main] = replace(main, plots=(*main.plots, PLOT))
    for word in words:
        rival = _open_rival(word, test_sets, reject_missing)
        if not set(rival.test_sets) & set(test_sets):
            raise InputError(f"{word} has no scores for a test set called {' or '.join(test_sets)}")
        if any(rival.name == other.name for other in rivals):
            raise InputError(f"two of the things to compare are called {rival.name}; name each, as NAME=PATH")
        rival.join(catalogue)
        rivals.append(rival)
    return rivals


def with_rivals(ours: ScoredSet, rivals: Sequence[Rival]) -> ScoredSet:
    """The set with the scores of every rival that has it."""
    scores, unscored = dict(ours.scores), {}
    for rival in rivals:
        if ours.name in rival.test_sets:
            theirs = rival.scores(ours)
            scores |= theirs
            unscored[rival.name] = next(iter(theirs.values())) == -np.inf
    return replace(ours, scores=scores, skipped_elsewhere=unscored)
