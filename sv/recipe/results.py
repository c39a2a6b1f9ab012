"""Reading a finished run from its `data` and `exp` directories."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.datatools.trial_sets import PER_UTTERANCE
from sv.errors import InputError
from sv.evaluation.scored_set import ScoredSet
from sv.evaluation.speakers import linked_speakers, named_speakers
from sv.io.lists.datadir import invert
from sv.io.lists.scores import match_scores, refuse_missing
from sv.io.lists.trials import NONTARGET_FLAGS, known_nontargets, read_trials
from sv.io.text import read_entries, read_lines, read_table

_REPORT_FILES = (
    "results.t[xs][tv]",
    "summary.txt",
    "claims.tsv",
    "comparisons.tsv",
    "index.html",
    "det_*",
    "paper_tables.txt",
    "figure[0-9]*",
    "submission.csv",
)


def report_files(folder: Path) -> list[Path]:
    """What stage 8 writes in its folder. Anything else there is the user's."""
    return [path for pattern in _REPORT_FILES for path in folder.glob(pattern) if path.is_file()]


def optional_lines(path: Path) -> list[str]:
    return [line for _, line in read_lines(path)] if path.exists() else []


def read_label(data: Path) -> str:
    """What every table and plot of this run must carry, such as `synthetic`; usually nothing."""
    return " ".join(optional_lines(data / "label"))


def read_skipped(data_set: Path) -> dict[str, str]:
    """The reason for each utterance that the front end could not use."""
    return read_table(data_set / "skipped") if (data_set / "skipped").exists() else {}


def read_pairs(data: Path) -> dict[str, str]:
    """The enrolment set of each test set, in display order."""
    return {name: enroll for _, name, enroll in read_entries(data / "test2enroll", 2)}


def _score_files(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir() if path.is_file() and re.fullmatch(r"\w[\w-]*", path.name))


def score_names(data: Path, exp: Path) -> set[str]:
    """The systems that have scores for some test set."""
    return {system for name in read_pairs(data) for system in _score_files(exp / "scores" / name)}


def read_scored_set(data: Path, exp: Path, name: str, enroll: str) -> ScoredSet:
    """Join one test set's trials to the scores of all its systems."""
    trials = read_trials(data / name / "trials")
    enrolled, tested = read_table(data / enroll / "utt2spk", 2), read_table(data / name / "utt2spk", 2)
    per_utterance = (data / enroll / PER_UTTERANCE).exists()

    lost_utts, lost_tests = read_skipped(data / enroll).keys(), read_skipped(data / name)
    if per_utterance:
        lost_models = lost_utts & enrolled.keys()
    else:
        lost_models = {model for model, utts in invert(enrolled).items() if lost_utts >= set(utts)}
    skipped = np.array([model in lost_models for model in trials.models])[trials.model_index]
    skipped |= np.array([test in lost_tests for test in trials.tests])[trials.test_index]

    of_models = [enrolled.get(model, model) for model in trials.models] if per_utterance else trials.models
    of_tests = [tested.get(test, test) for test in trials.tests]
    model_speaker, test_speaker = named_speakers(trials, of_models, of_tests)
    known = None
    if trials.is_target is not None:
        known = known_nontargets(trials, data / name / "trials")
        if not np.array_equal(model_speaker == test_speaker, trials.is_target):  # utt2spk holds no real speakers.
            model_speaker, test_speaker = linked_speakers(trials, trials.is_target)
        elif known is None:
            speakers = set(enrolled.values())
            known = np.array([speaker in speakers for speaker in of_tests])[trials.test_index]

    folder = exp / "scores" / name
    scores: dict[str, FloatArray] = {}
    for system in _score_files(folder):
        values = match_scores(trials, folder / system)
        values[skipped] = -np.inf
        refuse_missing(trials, np.isnan(values), folder / system)
        scores[system] = values
    if not scores:
        raise InputError(f"{folder} holds no scores; run the stages that make them first")
    return ScoredSet(name, folder, trials, scores, skipped, known, model_speaker, test_speaker)


def with_conditions(whole: ScoredSet) -> Iterator[ScoredSet]:
    """A test set, and then its sub-conditions."""
    yield whole
    for word in sorted(whole.trials.flags.keys() - set(NONTARGET_FLAGS)):
        yield whole.select(f"{whole.name}/{word}", whole.trials.flags[word])


def read_scored_sets(data: Path, exp: Path) -> Iterator[ScoredSet]:
    """Every test set in display order, each followed by its sub-conditions."""
    for name, enroll in read_pairs(data).items():
        yield from with_conditions(read_scored_set(data, exp, name, enroll))
