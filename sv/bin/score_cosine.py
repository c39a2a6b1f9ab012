#!/usr/bin/env python3
"""Score trials by the cosine of their vectors, perhaps centred, and perhaps with adaptive S-norm.

The trials' models are keys of the first table: utterances, or speakers after average_vectors.py. A cohort's keys are
left out of the statistics of a model or test with the same key. The scores are not calibrated.

Usage: score_cosine.py [options] <enroll-vectors-rspecifier> <test-vectors-rspecifier> <trials> <scores-out>
 e.g.: score_cosine.py --centre=scp:train.scp --cohort=ark:train_speakers.ark scp:enroll.scp scp:test.scp trials scores
See also: average_vectors.py, normalize_scores.py, train_calibration.py
"""

from dataclasses import dataclass

import numpy as np

from sv import cli
from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.kaldi.plda_file import MeanSettings
from sv.io.kaldi.tables import read_vectors
from sv.io.lists.score_matrix import score_products
from sv.io.lists.scores import write_scores
from sv.io.lists.trials import read_trials
from sv.io.origin import vector_origin
from sv.io.overwrite import ScoresOut
from sv.models.cosine import nonzero_lengths
from sv.scoring.norm import AdaptiveSettings, cohort_moments
from sv.settings import setting


@dataclass(frozen=True)
class Options(AdaptiveSettings, MeanSettings):
    centre: str = setting("", "Rspecifier of vectors whose mean is first subtracted from all the others")
    cohort: str = setting("", "Rspecifier of impostors' vectors, usually one a speaker, for adaptive S-norm")


def main(enroll: str, test: str, trials_in: str, scores_out: ScoresOut, *, options: Options) -> None:
    if options.mean and options.centre:
        raise InputError("give --mean or --centre, not both")
    vector_origin(*filter(None, [enroll, test, options.centre, options.cohort]))
    trials = read_trials(trials_in)
    _, models = read_vectors(enroll, trials.models)
    dim = models.shape[1]
    mean = read_vectors(options.centre, dim=dim)[1].mean(axis=0, dtype=float) if options.centre else np.zeros(dim)

    def centred(name: str, keys: list[str], vectors: FloatArray) -> FloatArray:
        np.subtract(options.centred(vectors), mean.astype(np.float32), out=vectors)
        vectors /= nonzero_lengths(vectors, keys, name).astype(np.float32)
        return vectors

    models, tests = centred(enroll, trials.models, models), centred(test, *read_vectors(test, trials.tests, dim))
    scores = score_products(trials, models, tests)
    if options.cohort:
        names, cohort = read_vectors(options.cohort, dim=dim)
        cohort = centred(options.cohort, names, cohort)
        sides = (
            cohort_moments(vectors, keys, cohort, names, options.top)[index]
            for vectors, keys, index in [
                (models, trials.models, trials.model_index),
                (tests, trials.tests, trials.test_index),
            ]
        )
        scores = np.mean([(scores - moments[:, 0]) / moments[:, 1] for moments in sides], axis=0)
    write_scores(scores_out, trials, scores)


if __name__ == "__main__":
    cli.run(main)
