"""Reading a finished run from its `data` and `exp` directories."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sv.arrays import BoolArray, FloatArray, IntArray
from sv.datatools.trial_sets import PER_UTTERANCE
from sv.errors import InputError
from sv.evaluation.scored_set import ScoredSet
from sv.evaluation.systems import in_order
from sv.io.lists.datadir import invert
from sv.io.lists.scores import match_scores, refuse_missing
from sv.io.lists.trials import NONTARGET_FLAGS, Trials, known_nontargets, read_trials
from sv.io.text import read_entries, read_lines, read_table

_REPORT_FILES = (
    "results.t[xs][tv]",
    "claims.tsv",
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


def _linked_speakers(trials: Trials, is_target: BoolArray) -> IntArray:
    """A speaker number for each model and then each test, the same for those that target trials link."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ids = [f"model {model}" for model in trials.models] + [f"test {test}" for test in trials.tests]
    nodes = np.unique(ids, return_inverse=True)[1]
    links = nodes[trials.model_index[is_target]], nodes[len(trials.models) + trials.test_index[is_target]]
    speakers: IntArray = connected_components(coo_array((np.ones(is_target.sum()), links), (len(ids), len(ids))))[1]
    return speakers[nodes]


def read_scored_set(data: Path, exp: Path, name: str, enroll: str) -> ScoredSet:
    """Join one test set's trials to the scores of all its systems."""
    trials = read_trials(data / name / "trials")
    enrolled, tested = read_table(data / enroll / "utt2spk", 2), read_table(data / name / "utt2spk", 2)
    per_utterance = (data / enroll / PER_UTTERANCE).exists()

    model2utts = {utt: [utt] for utt in enrolled} if per_utterance else invert(enrolled)
    lost_utts, lost_tests = read_skipped(data / enroll).keys(), read_skipped(data / name)
    lost_models = {model for model, utts in model2utts.items() if lost_utts >= set(utts)}
    skipped = np.array([model in lost_models for model in trials.models])[trials.model_index]
    skipped |= np.array([test in lost_tests for test in trials.tests])[trials.test_index]

    def by_trial(speakers: IntArray) -> tuple[IntArray, IntArray]:
        numbers = speakers.astype(np.int32)
        return numbers[trials.model_index], numbers[len(trials.models) :][trials.test_index]

    names = [enrolled.get(model, model) if per_utterance else model for model in trials.models]
    names += [tested.get(test, test) for test in trials.tests]
    distinct, numbers = np.unique(names, return_inverse=True)
    model_speaker, test_speaker = by_trial(numbers)
    known = None
    if trials.is_target is not None:
        known = known_nontargets(trials, data / name / "trials")
        if not np.array_equal(model_speaker == test_speaker, trials.is_target):  # utt2spk holds no real speakers.
            model_speaker, test_speaker = by_trial(_linked_speakers(trials, trials.is_target))
        elif known is None:
            known = np.isin(distinct, list(enrolled.values()))[test_speaker]

    folder = exp / "scores" / name
    scores: dict[str, FloatArray] = {}
    for system in in_order(p.name for p in folder.iterdir() if p.is_file() and re.fullmatch(r"\w[\w-]*", p.name)):
        values = match_scores(trials, folder / system)
        values[skipped] = -np.inf
        refuse_missing(trials, np.isnan(values), folder / system)
        scores[system] = values
    if not scores:
        raise InputError(f"{folder} holds no scores; run the stages that make them first")
    return ScoredSet(name, folder, trials, scores, skipped, known, model_speaker, test_speaker)


def read_scored_sets(data: Path, exp: Path) -> Iterator[ScoredSet]:
    """Every test set in display order, each followed by its sub-conditions."""
    for _, name, enroll in list(read_entries(data / "test2enroll", 2)):
        whole = read_scored_set(data, exp, name, enroll)
        yield whole
        for word in sorted(whole.trials.flags.keys() - set(NONTARGET_FLAGS)):
            yield whole.select(f"{name}/{word}", whole.trials.flags[word])
