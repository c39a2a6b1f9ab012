#!/usr/bin/env python3
"""Compute mel filterbank features, with the options and the results of Kaldi's compute-fbank-feats.

Unlike Kaldi, it resamples audio of a higher rate by default, and its dither is the same on every run.

Usage: compute_fbank.py [options] <wav-rspecifier> <feats-wspecifier>
 e.g.: compute_fbank.py --config=conf/fbank.conf scp:data/train/wav.scp ark,scp:fbank.ark,feats.scp
See also: compute_mfcc.py, extract_embeddings.py
"""

from sv import cli
from sv.frontend.fbank import FbankSettings, compute_fbank
from sv.io.audio.feature_table import KaldiFeatureSettings, write_features
from sv.io.overwrite import ArraysOut


def main(rspecifier: str, wspecifier: ArraysOut, *, fbank: FbankSettings, options: KaldiFeatureSettings) -> None:
    write_features(compute_fbank, fbank, rspecifier, wspecifier, options)


if __name__ == "__main__":
    cli.run(main)
