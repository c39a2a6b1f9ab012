#!/usr/bin/env python3
"""Compute characterisation vectors: each anchor's average log likelihood ratio to the UBM.

The anchors stand in byte order of their keys.

Usage: compute_anchor_vectors.py [options] <ubm> <anchors-rspecifier> <feats-rspecifier> <vectors-wspecifier>
 e.g.: compute_anchor_vectors.py --spk2utt=spk2utt final.dubm ark:anchors.ark scp:feats.scp ark:enroll.ark
See also: adapt_gmms.py, score_anchors.py
"""

from sv import cli
from sv.io.features import Features, PoolSettings
from sv.io.models import read_means
from sv.io.origin import agree, digest, origin_of
from sv.io.tables import open_writer
from sv.models.anchors import AdaptedModels, LikelihoodSettings


def main(
    ubm: str, anchors: str, feats: str, vectors_out: str, *, settings: LikelihoodSettings, source: PoolSettings
) -> None:
    features = Features(feats, source, ubm)
    origin = agree((anchors, origin_of(anchors)), (ubm, features.origin))
    means = read_means(anchors, features.ubm)
    models = AdaptedModels(features.ubm, means, settings)
    with open_writer(vectors_out, origin=origin | {"anchors": digest(means)} | settings.as_options()) as write:
        for key, utterances in features.pools(source.spk2utt):
            write(key, models.characterise_pooled(utterances))


if __name__ == "__main__":
    cli.run(main)
