#!/usr/bin/env python3
"""Extract each utterance's i-vector, as Kaldi's ivector-extract does, with our final.ie or Kaldi's.

The posteriors come from a diagonal UBM. In its place, give an archive of Kaldi's own posteriors to repeat a Kaldi
recipe that prunes them, scales them, or takes them from a full-covariance UBM.

Usage: extract_ivectors.py [options] <extractor> <ubm or posteriors-rspecifier> <feats-rspecifier> <vectors-wspecifier>
 e.g.: extract_ivectors.py final.ie final.dubm scp:feats.scp ark,scp:ivector.ark,ivector.scp
See also: train_ivector_extractor.py, train_plda.py, train_svms.py
"""

from contextlib import nullcontext

import numpy as np

from sv import cli
from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.kaldi.features import FeatureReader, FeatureSettings
from sv.io.kaldi.ivector_file import extractor_origin, read_extractor
from sv.io.kaldi.posteriors import open_posteriors
from sv.io.kaldi.specifiers import is_specifier
from sv.io.kaldi.tables import open_writer
from sv.io.origin import agree, origin_of
from sv.io.overwrite import ArraysOut
from sv.models.ivectors import batches, utterance_stats


def main(extractor: str, aligner: str, feats: str, vectors_out: ArraysOut, *, source: FeatureSettings) -> None:
    ubm = None if is_specifier(aligner) else aligner
    model, features = read_extractor(extractor), FeatureReader(feats, source, ubm)
    origin = agree((extractor, origin_of(extractor)), (ubm or feats, features.origin)) | extractor_origin(model)
    size, dim = model.means.shape
    with (
        nullcontext() if ubm else open_posteriors(aligner, size) as given,
        open_writer(vectors_out, origin=origin) as write,
    ):

        def stats_of(key: str, frames: FloatArray) -> FloatArray:
            stats = given(key, frames) if given else utterance_stats(features.ubm, frames)
            if stats.shape != model.stats_shape:
                raise InputError(
                    f"{extractor} has {size} Gaussians of dimension {dim}, but {aligner} and {feats} give "
                    f"{len(stats)} of {frames.shape[1]}"
                )
            return stats

        for batch in batches((key, stats_of(key, frames)) for key, frames in features.utterances()):
            for (key, _), ivector in zip(batch, model.extract(np.stack([stats for _, stats in batch])), strict=True):
                write(key, ivector)


if __name__ == "__main__":
    cli.run(main)
