#!/usr/bin/env python3
"""Accumulate the statistics for one EM iteration of a diagonal UBM.

Posteriors under 1e-5 are dropped. The output is that of Kaldi's gmm-global-acc-stats, in double precision.

Usage: acc_ubm_stats.py [options] <model-in> <feats-rspecifier> <stats-out>
 e.g.: acc_ubm_stats.py --job=1/4 0.dubm scp:feats.scp 1.acc
See also: update_ubm.py, train_ubm.py
"""

from sv import cli
from sv.io.kaldi.features import FeatureReader, FeatureSettings
from sv.io.kaldi.stats_file import write_stats
from sv.io.overwrite import StatsOut
from sv.models.gmm import Accumulator


def main(model: str, feats: str, stats_out: StatsOut, *, source: FeatureSettings) -> None:
    features = FeatureReader(feats, source, model)
    accumulator = Accumulator(features.ubm)
    for _, frames in features.utterances():
        accumulator.add(frames)
    average = accumulator.log_likelihood / max(accumulator.frames, 1)
    cli.log.info("Log likelihood %.4f a frame, over %d frames", average, accumulator.frames)
    write_stats(stats_out, accumulator.stats(), features.origin)


if __name__ == "__main__":
    cli.run(main)
