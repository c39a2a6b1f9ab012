#!/usr/bin/env python3
"""Compute MFCCs, with the options and the results of Kaldi's compute-mfcc-feats.

Unlike Kaldi, it resamples audio of a higher rate by default, and its dither is the same on every run.

Usage: compute_mfcc.py [options] <wav-rspecifier> <feats-wspecifier>
 e.g.: compute_mfcc.py --config=conf/mfcc.conf scp:data/train/wav.scp ark,scp:mfcc.ark,feats.scp
See also: extract_features.py, compute_vad.py, postprocess_feats.py
"""

from sv import cli
from sv.frontend.mfcc import MfccSettings, compute_mfcc
from sv.io.audio.feature_table import KaldiFeatureSettings, write_features
from sv.io.overwrite import ArraysOut


def main(rspecifier: str, wspecifier: ArraysOut, *, mfcc: MfccSettings, options: KaldiFeatureSettings) -> None:
    write_features(compute_mfcc, mfcc, rspecifier, wspecifier, options)


if __name__ == "__main__":
    cli.run(main)
