#!/usr/bin/env python3
"""Adapt the UBM's means to each speaker or utterance by MAP, for anchor models and the GMM-UBM baseline.

Each model is written as the matrix of its means.

Usage: adapt_gmms.py [options] <ubm> <feats-rspecifier> <means-wspecifier>
 e.g.: adapt_gmms.py --spk2utt=spk2utt final.dubm scp:feats.scp ark:anchors.ark
See also: compute_anchor_vectors.py, score_gmms.py, compute_supervectors.py
"""

from sv import cli
from sv.io.kaldi.features import FeatureReader, PoolSettings
from sv.io.kaldi.tables import open_writer
from sv.io.overwrite import ArraysOut
from sv.models.gmm import MapSettings, adapt_to


def main(ubm: str, feats: str, means_out: ArraysOut, *, settings: MapSettings, source: PoolSettings) -> None:
    features = FeatureReader(feats, source, ubm)
    with open_writer(means_out, origin=features.origin) as write:
        for key, utterances in features.pools(source.spk2utt):
            write(key, adapt_to(features.ubm, utterances, settings))


if __name__ == "__main__":
    cli.run(main)
