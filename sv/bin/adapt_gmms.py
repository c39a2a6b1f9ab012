#!/usr/bin/env python3
"""Adapt the UBM to each speaker or utterance by MAP, for anchor models and the GMM-UBM baseline.

Each model is written as the matrix of its means. With --map=full, which is for anchors, a row is a Gaussian's weight,
mean and variances.

Usage: adapt_gmms.py [options] <ubm> <feats-rspecifier> <models-wspecifier>
 e.g.: adapt_gmms.py --spk2utt=spk2utt final.dubm scp:feats.scp ark:anchors.ark
See also: compute_anchor_vectors.py, score_gmms.py, compute_supervectors.py
"""

from sv import cli
from sv.io.kaldi.features import FeatureReader, PoolSettings
from sv.io.kaldi.tables import open_writer
from sv.io.overwrite import ArraysOut
from sv.models.gmm import MapSettings, ScopeSettings, adapt_to


def main(
    ubm: str, feats: str, models_out: ArraysOut, *, settings: MapSettings, scope: ScopeSettings, source: PoolSettings
) -> None:
    features = FeatureReader(feats, source, ubm)
    with open_writer(models_out, origin=features.origin) as write:
        for key, utterances in features.pools(source.spk2utt):
            write(key, adapt_to(features.ubm, utterances, settings, full=scope.map == "full"))


if __name__ == "__main__":
    cli.run(main)
