#!/usr/bin/env python3
"""Score trials by the distance between characterisation vectors, negated so that higher means more alike.

Any Kaldi vectors will do: on i-vectors, --metric=angular orders trials as the cosine does.

Usage: score_anchors.py [options] <enroll-vectors-rspecifier> <test-vectors-rspecifier> <trials> <scores-out>
 e.g.: score_anchors.py --metric=rank ark:enroll.ark ark:test.ark trials scores
See also: compute_anchor_vectors.py
"""

from functools import partial

import numpy as np

from sv import cli
from sv.errors import InputError
from sv.io.kaldi.tables import read_vectors
from sv.io.lists.score_matrix import score_trials
from sv.io.lists.scores import write_scores
from sv.io.lists.trials import read_trials
from sv.io.origin import vector_origin
from sv.io.overwrite import ScoresOut
from sv.models.distances import MetricSettings, anchor_scores


def main(enroll: str, test: str, trials_in: str, scores_out: ScoresOut, *, settings: MetricSettings) -> None:
    vector_origin(enroll, test)
    trials = read_trials(trials_in)
    _, models = read_vectors(enroll, trials.models)
    _, tests = read_vectors(test, trials.tests, models.shape[1])
    for name, keys, vectors in (enroll, trials.models, models), (test, trials.tests, tests):
        flat = {"angular": ~vectors.any(axis=1), "correlation": np.ptp(vectors, axis=1) == 0}.get(settings.metric)
        if flat is not None and flat.any():
            raise InputError(f"{name}: {keys[flat.argmax()]} has no direction for the {settings.metric} metric")
    write_scores(
        scores_out, trials, score_trials(trials, models, tests, partial(anchor_scores, metric=settings.metric))
    )


if __name__ == "__main__":
    cli.run(main)
