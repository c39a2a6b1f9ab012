#!/usr/bin/env python3
"""Compute each utterance's Baum-Welch statistics: for each Gaussian a row, with its occupancy and its sum of frames.

Usage: compute_utterance_stats.py [options] <ubm> <feats-rspecifier> <stats-wspecifier>
 e.g.: compute_utterance_stats.py --job=1/4 final.dubm scp:feats.scp ark:stats.1.ark
See also: acc_ivector_stats.py
"""

from sv import cli
from sv.io.kaldi.features import FeatureReader, FeatureSettings
from sv.io.kaldi.tables import open_writer
from sv.io.overwrite import ArraysOut
from sv.models.ivectors import utterance_stats


def main(ubm: str, feats: str, stats_out: ArraysOut, *, source: FeatureSettings) -> None:
    features = FeatureReader(feats, source, ubm)
    with open_writer(stats_out, origin=features.origin) as write:
        for key, frames in features.utterances():
            write(key, utterance_stats(features.ubm, frames))


if __name__ == "__main__":
    cli.run(main)
