#!/usr/bin/env python3
"""Decide which frames hold speech. Writes a vector of 0 and 1 for each utterance.

It keeps the stretches around a voice's vowels, and in those the frames that are loud enough after denoising.
It reads audio, not features. Give it the config file of the MFCCs, so that its frames are theirs.

Usage: compute_vad.py [options] <wav-rspecifier> <vad-wspecifier>
 e.g.: compute_vad.py --config=conf/mfcc.conf scp:data/train/wav.scp ark,scp:vad.ark,vad.scp
See also: extract_features.py, postprocess_feats.py
"""

import numpy as np

from sv import cli
from sv.arrays import BoolArray, FloatArray
from sv.frontend.extract import DenoiseSettings, FrontEnd
from sv.frontend.mfcc import MfccSettings
from sv.frontend.vad import VadSettings
from sv.io.tables import open_writer
from sv.io.wav_map import map_wavs
from sv.io.wav_table import WavSettings
from sv.progress import Skips, SkipSettings


def main(
    rspecifier: str,
    wspecifier: str,
    *,
    vad: VadSettings,
    denoise: DenoiseSettings,
    mfcc: MfccSettings,
    wav: WavSettings,
    skip: SkipSettings,
) -> None:
    front_end = FrontEnd(mfcc, vad, denoise)

    def decide(_key: str, samples: FloatArray, rate: int) -> BoolArray:
        return front_end.extract(mfcc.at_rate(samples, rate))[1]

    with open_writer(wspecifier) as write:
        for key, voiced in map_wavs(decide, rspecifier, wav, Skips(skip)):
            if not voiced.any():
                cli.log.warning("No speech in %s", key)
            write(key, voiced.astype(np.float32))


if __name__ == "__main__":
    cli.run(main)
