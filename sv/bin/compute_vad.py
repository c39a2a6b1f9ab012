#!/usr/bin/env python3
"""Decide which frames hold speech. Writes a vector of 0 and 1 for each utterance.

It keeps the stretches around a voice's vowels, and in those the frames that are loud enough after denoising.
It reads audio, not features. Give it the config file of the MFCCs, so that its frames are theirs.

With --energy-vad, or with Kaldi's conf/vad.conf, it is Kaldi's compute-vad instead, which takes any loud sound for
speech. It then reads features, or computes plain MFCCs if it is given an scp or archive file of audio.

Usage: compute_vad.py [options] <wav-rspecifier> <vad-wspecifier>
 e.g.: compute_vad.py --config=conf/mfcc.conf scp:data/train/wav.scp ark,scp:vad.ark,vad.scp
       compute_vad.py --config=conf/vad.conf scp:data/train/feats.scp ark,scp:vad.ark,vad.scp
See also: extract_features.py, postprocess_feats.py
"""

import numpy as np

from sv import cli
from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError
from sv.frontend.energy_vad import EnergyVadSettings, energy_vad
from sv.frontend.extract import DenoiseSettings, FrontEnd
from sv.frontend.mfcc import MfccSettings, compute_mfcc
from sv.frontend.vad import VadSettings
from sv.io.audio.wav_table import WavSettings, holds_audio, map_wavs
from sv.io.kaldi.features import FeatureReader, FeatureSettings
from sv.io.kaldi.tables import open_writer
from sv.io.overwrite import ArraysOut


def main(
    rspecifier: str,
    wspecifier: ArraysOut,
    *,
    vad: VadSettings,
    energy: EnergyVadSettings,
    denoise: DenoiseSettings,
    mfcc: MfccSettings,
    wav: WavSettings,
) -> None:
    front_end = None if energy.energy_vad else FrontEnd(mfcc, vad, denoise)

    def decide(_key: str, samples: FloatArray, rate: int) -> BoolArray:
        samples = mfcc.at_rate(samples, rate)
        return front_end.extract(samples)[1] if front_end else energy_vad(compute_mfcc(samples, mfcc), energy)

    if front_end or holds_audio(rspecifier):
        decisions = map_wavs(decide, rspecifier, wav)
    elif wav.segments:
        raise InputError(f"{rspecifier}: --segments needs audio")
    else:
        features = FeatureReader(rspecifier, FeatureSettings(job=wav.job, max_skipped=100))
        decisions = ((key, energy_vad(feats, energy)) for key, feats in features.utterances())
    with open_writer(wspecifier) as write:
        for key, voiced in decisions:
            if not voiced.any():
                cli.log.warning("No speech in %s", key)
            if voiced.any() or not energy.omit_unvoiced_utts:
                write(key, voiced.astype(np.float32))


if __name__ == "__main__":
    cli.run(main)
