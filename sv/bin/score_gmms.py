#!/usr/bin/env python3
"""Score trials with the GMM-UBM baseline: the average log likelihood ratio of a speaker's model to the UBM.

With --job, only the trials of that share of the tests are written.

Usage: score_gmms.py [options] <ubm> <means-rspecifier> <feats-rspecifier> <trials> <scores-out>
 e.g.: score_gmms.py --top-c=5 final.dubm ark:speakers.ark scp:feats.scp trials scores
See also: adapt_gmms.py
"""

from collections.abc import Iterator

import numpy as np

from sv import cli
from sv.arrays import FloatArray
from sv.io.kaldi.features import FeatureReader, FeatureSettings
from sv.io.kaldi.models import open_means
from sv.io.lists.scores import write_scores
from sv.io.lists.trials import read_trials
from sv.io.origin import agree, origin_of
from sv.io.overwrite import ScoresOut
from sv.models.anchors import LikelihoodSettings
from sv.system.baseline import baseline_scores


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
    features = FeatureReader(feats, source, ubm)
    agree((means, origin_of(means)), (ubm, features.origin))
    trials = read_trials(trials_in)
    was_heard = dict.fromkeys(trials.tests, False)

    def tests() -> Iterator[tuple[str, FloatArray]]:
        for test, frames in features.utterances(trials.tests):
            was_heard[test] = True
            yield test, frames

    with open_means(means, features.ubm) as adapted:
        scores = baseline_scores(features.ubm, adapted, tests(), trials, settings)
    is_due = np.array(list(was_heard.values()))[trials.test_index]  # Only a skipped test may lack its scores.
    write_scores(out, trials.select(is_due), scores[is_due])


if __name__ == "__main__":
    cli.run(main)
