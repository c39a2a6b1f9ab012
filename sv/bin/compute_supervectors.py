#!/usr/bin/env python3
"""Compute each utterance's MAP supervector, scaled for the KL kernel.

Usage: compute_supervectors.py [options] <ubm> <feats-rspecifier> <vectors-wspecifier>
 e.g.: compute_supervectors.py final.dubm scp:feats.scp ark,scp:vectors.ark,vectors.scp
See also: train_nap.py, train_svms.py
"""

from sv import cli
from sv.io.kaldi.features import FeatureReader, FeatureSettings
from sv.io.kaldi.tables import open_writer
from sv.io.overwrite import ArraysOut
from sv.models.gmm import MapSettings
from sv.models.supervectors import supervector


def main(ubm: str, feats: str, vectors_out: ArraysOut, *, settings: MapSettings, source: FeatureSettings) -> None:
    features = FeatureReader(feats, source, ubm)
    with open_writer(vectors_out, origin=features.origin | settings.as_options()) as write:
        for key, frames in features.utterances():
            write(key, supervector(features.ubm, frames, settings))


if __name__ == "__main__":
    cli.run(main)
