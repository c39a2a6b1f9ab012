#!/usr/bin/env python3
"""Score trials with the GMM-UBM baseline: the average log likelihood ratio of a speaker's model to the UBM.

With --job, only the trials of that share of the tests are written.

Usage: score_gmms.py [options] <ubm> <means-rspecifier> <feats-rspecifier> <trials> <scores-out>
 e.g.: score_gmms.py --top-c=5 final.dubm ark:speakers.ark scp:feats.scp trials scores
See also: adapt_gmms.py
"""

import numpy as np

from sv import cli
from sv.io.features import Features, FeatureSettings
from sv.io.models import read_means
from sv.io.origin import agree, origin_of
from sv.io.overwrite import ScoresOut
from sv.io.scores import write_scores
from sv.io.trials import read_trials
from sv.models.anchors import AdaptedModels, LikelihoodSettings


def main(
    ubm: str,
    means: str,
    feats: str,
    trials_in: str,
    out: ScoresOut,
    *,
    settings: LikelihoodSettings,
    source: FeatureSettings,
) -> None:
    features = Features(feats, source, ubm)
    agree((means, origin_of(means)), (ubm, features.origin))
    trials = read_trials(trials_in)
    models = AdaptedModels(features.ubm, read_means(means, features.ubm, trials.models), settings)
    order = np.argsort(trials.test_index, kind="stable")
    trials_of = dict(zip(trials.tests, np.split(order, np.bincount(trials.test_index).cumsum()[:-1]), strict=True))
    scores, scored = np.zeros(len(trials)), np.zeros(len(trials), bool)
    for key, frames in features.utterances(trials.tests):
        own = trials_of[key]
        scores[own], scored[own] = models.characterise(frames, trials.model_index[own]), True
    write_scores(out, trials.select(scored), scores[scored])


if __name__ == "__main__":
    cli.run(main)
