"""A run's calibration folds: its background speakers, enrolled as the real models are, but nobody who is in a trial."""

import logging
import shutil
import statistics
from pathlib import Path

import numpy as np

from sv.io.lists.datadir import DataDir
from sv.io.lists.trials import read_trials, write_trials
from sv.io.text import read_table, write_lines, write_table
from sv.recipe.results import read_pairs
from sv.system.folds import MIN_SPEAKERS, Fold, make_folds, sessions_by_speaker

log = logging.getLogger(__name__)


def _crosses_genders(sets: Path) -> bool:
    """Whether any real trial is known to pair a model and a test of different genders."""
    for test_set, enroll_set in read_pairs(sets).items():
        of_models, tests = DataDir.read(sets / enroll_set).genders, DataDir.read(sets / test_set)
        if of_models and (of_tests := tests.genders):
            trials = read_trials(sets / test_set / "trials")
            models = np.array([of_models[model] == "f" for model in trials.models])
            tested = np.array([of_tests[tests.utt2spk[test]] == "f" for test in trials.tests])
            if (models[trials.model_index] != tested[trials.test_index]).any():
                return True
    return False


def folds_of_run(sets: Path, count: int) -> list[Fold]:
    pairs = read_pairs(sets)
    enrolments = [DataDir.read(sets / name) for name in set(pairs.values())]
    lists = [path for name in pairs.values() if (path := sets / name / "model2spk").exists()]
    scored = {
        speaker for data in (*enrolments, *(DataDir.read(sets / name) for name in pairs)) for speaker in data.spk2utt
    }
    scored.update(*(read_table(path, 2).values() for path in lists))
    usual = statistics.median_low(len(found) for data in enrolments for found in sessions_by_speaker(data).values())
    background = DataDir.read(sets / "background")
    cross_genders = len(set(background.genders.values())) > 1 and _crosses_genders(sets)
    return make_folds(background, count, usual, barred=scored, one_utterance=bool(lists), cross_genders=cross_genders)


def write_folds(part: Path, count: int) -> None:
    """Write each fold's lists under `calibration/`: who is held out, which utterances enrol, and the trials."""
    for earlier in list(part.glob("calibration/fold*")):
        shutil.rmtree(earlier)
    folds = folds_of_run(part / "sets", count)
    if count and not folds:
        log.warning(
            "Cannot calibrate %s, so there are no LLR, compound or fusion systems: fewer than %d background speakers "
            "have two sessions and are not enrolled or tested",
            *(part, MIN_SPEAKERS),
        )
    for number, fold in enumerate(folds, 1):
        (folder := part / f"calibration/fold{number}").mkdir(parents=True)
        write_lines(folder / "held_out", sorted(fold.speakers))
        write_table(folder / "utt2spk", fold.enrolment)
        write_trials(folder / "trials", fold.trials())
