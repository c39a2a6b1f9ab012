#!/usr/bin/env python3
"""Train an i-vector extractor by EM, in one process, and write it as Kaldi's final.ie.

The variances stay those of the diagonal UBM. Each utterance's statistics are computed once, and wait in a temporary
file between passes. With --num-iters=0, this writes the first model and reads no features.

Usage: train_ivector_extractor.py [options] <ubm> <feats-rspecifier> <extractor-out>
 e.g.: train_ivector_extractor.py --ivector-dim=200 final.dubm scp:feats.scp final.ie
See also: extract_ivectors.py, acc_ivector_stats.py, steps/train_ivector_extractor.sh
"""

from sv import cli
from sv.io.kaldi.features import FeatureReader, FeatureSettings
from sv.io.kaldi.ivector_file import write_extractor
from sv.io.overwrite import IvectorExtractorOut
from sv.io.spool import SpooledTable
from sv.models.ivectors import IvectorSettings, accumulate, initial_extractor, update, utterance_stats


def main(
    ubm: str, feats: str, extractor_out: IvectorExtractorOut, *, settings: IvectorSettings, source: FeatureSettings
) -> None:
    features = FeatureReader(feats, source, ubm)
    model = initial_extractor(features.ubm, settings)
    entries = features.utterances() if settings.num_iters else ()
    stats = SpooledTable((utt, utterance_stats(features.ubm, frames)) for utt, frames in entries)
    for iteration in range(settings.num_iters):
        sums, gain = accumulate(model, stats.values())
        cli.log.info("Iteration %d: i-vectors gain %.4f a frame", iteration + 1, gain / sums.frames)
        model = update(model, sums)
        del sums
    write_extractor(extractor_out, model, features.origin)


if __name__ == "__main__":
    cli.run(main)
