#!/usr/bin/env python3
"""Denoise, compute MFCCs and choose the frames that hold speech, in one pass over the audio.

Only the stretches of speech are analysed, at a standard level; other frames repeat their neighbours' features.
For the MFCCs of the audio as it is, use compute_mfcc.py.

Each line of <counts-out> gives an utterance, its frames and its voiced frames, and then the reason if it is
skipped. An utterance without speech counts as skipped, but its features and its zero decisions are written.

Usage: extract_features.py [options] <wav-rspecifier> <feats-wspecifier> <vad-wspecifier> [<counts-out>]
 e.g.: extract_features.py --sample-frequency=8000 scp:wav.scp ark,scp:mfcc.ark,feats.scp ark,scp:vad.ark,vad.scp
See also: denoise_wav.py, compute_mfcc.py, compute_vad.py, postprocess_feats.py
"""

import numpy as np

from sv import cli
from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError
from sv.frontend.band import BandSettings, to_band
from sv.frontend.extract import DenoiseSettings, FrontEnd
from sv.frontend.mfcc import MfccSettings
from sv.frontend.resample import resample
from sv.frontend.vad import VadSettings
from sv.io.audio.wav_table import WavSettings, map_wavs, wiener_origin
from sv.io.kaldi.specifiers import parse_wspecifier
from sv.io.kaldi.tables import open_writer
from sv.io.overwrite import ArraysOut, CountsOut
from sv.io.text import write_table
from sv.progress import Skips


def main(
    rspecifier: str,
    feats_wspecifier: ArraysOut,
    vad_wspecifier: ArraysOut,
    counts_out: CountsOut = "",
    *,
    denoise: DenoiseSettings,
    vad: VadSettings,
    mfcc: MfccSettings,
    narrow: BandSettings,
    wav: WavSettings,
) -> None:
    front_end, skips, counts = FrontEnd(mfcc, vad, denoise), Skips(wav), {}
    archive = parse_wspecifier(feats_wspecifier).ark
    if archive == parse_wspecifier(vad_wspecifier).ark and archive not in (None, "/dev/null"):
        raise InputError(f"the features and the decisions cannot both go to '{archive}'")

    def extract(_key: str, samples: FloatArray, rate: int) -> tuple[FloatArray, BoolArray]:
        if narrow.band in (0, mfcc.rate):
            return front_end.extract(mfcc.at_rate(samples, rate))
        in_band = to_band(samples, rate, narrow.band, mfcc.allow_upsample)
        return front_end.extract(resample(in_band, narrow.band, mfcc.rate))

    origin = front_end.origin() | wiener_origin(rspecifier, wav, denoise.wiener)
    with (
        open_writer(feats_wspecifier, origin=origin) as write_feats,
        open_writer(vad_wspecifier) as write_vad,
    ):
        for key, (feats, voiced) in map_wavs(extract, rspecifier, wav, skips):
            write_feats(key, feats)
            write_vad(key, voiced.astype(np.float32))
            counts[key] = f"{len(voiced)} {voiced.sum()}"
            if not voiced.any():
                skips.add(key, "no speech")
        if counts_out:
            write_table(
                counts_out, counts | {key: f"{counts.get(key, '0 0')} {why}" for key, why in skips.reasons.items()}
            )


if __name__ == "__main__":
    cli.run(main)
