#!/usr/bin/env python3
"""Train a diagonal UBM by EM, in one process.

The first model grows by splitting, on a sample of the frames. The frames wait in a temporary file between passes.

Usage: train_ubm.py [options] <feats-rspecifier> <model-out>
 e.g.: train_ubm.py --num-gauss=256 scp:feats.scp final.dubm
See also: acc_ubm_stats.py, update_ubm.py, steps/train_ubm.sh
"""

from sv import cli
from sv.io.kaldi.features import FeatureReader, FeatureSettings
from sv.io.kaldi.gmm_file import write_gmm
from sv.io.overwrite import GmmOut
from sv.io.spool import SpooledTable
from sv.models.ubm import InitSettings, IterationSettings, UpdateSettings, em_step, initial_model


def main(
    feats: str,
    model_out: GmmOut,
    *,
    init: InitSettings,
    options: IterationSettings,
    update: UpdateSettings,
    source: FeatureSettings,
) -> None:
    features = FeatureReader(feats, source)
    entries = features.utterances()
    utterances = SpooledTable(entries).values() if options.num_iters else (frames for _, frames in entries)
    ubm = initial_model(utterances, init, update)
    for iteration in range(options.num_iters):
        ubm, log_likelihood = em_step(ubm, utterances, update)
        cli.log.info("Iteration %d: log likelihood %.4f a frame", iteration + 1, log_likelihood)
    write_gmm(model_out, ubm, origin=features.origin)


if __name__ == "__main__":
    cli.run(main)
