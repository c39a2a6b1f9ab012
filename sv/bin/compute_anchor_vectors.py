#!/usr/bin/env python3
"""Compute characterisation vectors: each anchor's average log likelihood ratio to the UBM.

The anchors stand in byte order of their keys.

Usage: compute_anchor_vectors.py [options] <ubm> <anchors-rspecifier> <feats-rspecifier> <vectors-wspecifier>
 e.g.: compute_anchor_vectors.py --spk2utt=spk2utt final.dubm ark:anchors.ark scp:feats.scp ark:enroll.ark
See also: adapt_gmms.py, score_anchors.py
"""

from dataclasses import dataclass

from sv import cli
from sv.errors import InputError
from sv.io.kaldi.features import FeatureReader, PoolSettings
from sv.io.kaldi.models import read_anchors
from sv.io.kaldi.objects import read_matrix
from sv.io.kaldi.tables import open_writer
from sv.io.origin import agree_in_projection, digest, origin_of
from sv.io.overwrite import ArraysOut
from sv.models.anchors import LikelihoodSettings, anchor_models
from sv.models.whitening import apply_affine
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    transform: str = setting("", "Matrix from train_whitening.py to apply")


def main(
    ubm: str,
    anchors: str,
    feats: str,
    vectors_out: ArraysOut,
    *,
    settings: LikelihoodSettings,
    options: Options,
    source: PoolSettings,
) -> None:
    features = FeatureReader(feats, source, ubm)
    matrices = read_anchors(anchors, features.ubm)
    own = features.origin | {"anchors": digest(matrices), "transform": "none"} | settings.as_options()
    origin = agree_in_projection(
        (anchors, origin_of(anchors)), (options.transform, origin_of(options.transform)), (feats, own)
    )
    transform = read_matrix(options.transform) if options.transform else None
    if transform is not None:
        if transform.shape[1] != len(matrices) + 1:
            raise InputError(
                f"{options.transform} is for {transform.shape[1] - 1} anchors, but there are {len(matrices)}"
            )
        origin["transform"] = digest(transform)
    models = anchor_models(features.ubm, matrices, settings)
    with open_writer(vectors_out, origin=origin) as write:
        for key, utterances in features.pools(source.spk2utt):
            write(key, apply_affine(transform, models.characterise_pooled(utterances)))


if __name__ == "__main__":
    cli.run(main)
