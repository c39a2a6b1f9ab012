#!/usr/bin/env python3
"""Reduce steady noise with the two-stage Wiener filter of ETSI ES 202 050.

The filter works at 8 kHz: audio of a higher rate is resampled, and is written at 8 kHz.

Usage: denoise_wav.py [options] <wav-rspecifier> <wav-wspecifier>
 e.g.: denoise_wav.py scp:wav.scp ark:- | compute_mfcc.py --sample-frequency=8000 ark:- ark:mfcc.ark
See also: extract_features.py, add_noise.py
"""

from sv import cli
from sv.arrays import FloatArray
from sv.frontend.wiener import WIENER_RATE, wiener_filter
from sv.io.audio.wav_table import WavSettings, map_wavs, open_wav_writer
from sv.io.overwrite import DenoisedAudioOut


def denoise(_key: str, samples: FloatArray, _rate: int) -> FloatArray:
    return wiener_filter(samples)


def main(rspecifier: str, wspecifier: DenoisedAudioOut, *, wav: WavSettings) -> None:
    with open_wav_writer(wspecifier, {"wiener": "true"}) as write:
        for key, samples in map_wavs(denoise, rspecifier, wav, rate=WIENER_RATE):
            write(key, samples, WIENER_RATE)


if __name__ == "__main__":
    cli.run(main)
