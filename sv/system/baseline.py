"""The GMM-UBM baseline, which scores frames and so is no stream."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from sv.arrays import FloatArray
from sv.io.lists.score_matrix import blocks_of_tests
from sv.io.lists.trials import Trials
from sv.models.anchors import AdaptedModels, LikelihoodSettings
from sv.models.gmm import DiagGmm

BASELINE = "gmm"
_MAX_HELD_VALUES = 1 << 27


def baseline_scores(
    ubm: DiagGmm,
    means: Callable[[Sequence[str]], FloatArray],
    tests: Iterable[tuple[str, FloatArray]],
    trials: Trials,
    settings: LikelihoodSettings,
) -> FloatArray:
    """The score of each trial whose test's frames are given, and NaN for the others.

    Args:
        means: Gives the adapted means of some models. If there are too many to hold, each test asks for its own.
    """
    fits = len(trials.models) * ubm.means.size <= _MAX_HELD_VALUES
    everyone = AdaptedModels(ubm, means(trials.models), settings) if fits else None
    trials_of = {trials.tests[run.start]: block for run, block in blocks_of_tests(trials, 1)}
    scores = np.full(len(trials), np.nan)
    for test, frames in tests:
        models = trials.model_index[trials_of[test]]
        if everyone:
            scores[trials_of[test]] = everyone.characterise(frames, models)
        else:
            tried = AdaptedModels(ubm, means([trials.models[model] for model in models]), settings)
            scores[trials_of[test]] = tried.characterise(frames)
    return scores
