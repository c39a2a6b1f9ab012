"""A run's calibration folds: its background speakers, enrolled as the real models are, but nobody who is in a trial."""

import statistics
from pathlib import Path

import numpy as np

from sv.io.lists.datadir import DataDir
from sv.io.lists.trials import read_trials
from sv.io.text import read_table
from sv.recipe.sets import read_pairs
from sv.system.folds import Fold, make_folds, sessions_by_speaker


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
