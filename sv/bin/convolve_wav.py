#!/usr/bin/env python3
"""Convolve audio with the impulse response of a room or a microphone, keeping its level, length and timing.

The utterance id and --seed choose one of the responses. The output is at --sample-frequency, to which speech and
responses of a higher rate are resampled.

Usage: convolve_wav.py [options] <responses-rspecifier> <wav-rspecifier> <wav-wspecifier>
 e.g.: convolve_wav.py scp:rooms.scp scp:data/test/wav.scp ark,scp:rooms.ark,rooms_wav.scp
See also: add_noise.py
"""

from dataclasses import dataclass

from sv import cli
from sv.arrays import FloatArray
from sv.errors import InputError
from sv.frontend.band import TELEPHONE_RATE
from sv.frontend.channel import convolve
from sv.frontend.noise import random_for
from sv.io.audio.wav_table import WavSettings, map_wavs, open_wav_writer, read_noises
from sv.io.overwrite import ConvolvedAudioOut
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    sample_frequency: int = setting(TELEPHONE_RATE, "Sampling rate of the output, in Hz", minimum=1000, maximum=384000)
    seed: int = setting(0, "Seeds the choice of response, together with the utterance id", minimum=0)


def main(responses: str, wavs: str, wspecifier: ConvolvedAudioOut, *, options: Options, wav: WavSettings) -> None:
    rate = options.sample_frequency
    by_key = read_noises(responses, rate)
    for key in (key for key, response in by_key.items() if not response.any()):
        raise InputError(f"{responses}: {key} is silent")
    choices = list(by_key.values())

    def alter(utt: str, samples: FloatArray, _rate: int) -> FloatArray:
        return convolve(samples, choices[random_for(utt, options.seed).integers(len(choices))])

    with open_wav_writer(wspecifier, {"channel": "convolved"}) as write:
        for utt, samples in map_wavs(alter, wavs, wav, rate=rate):
            write(utt, samples, rate)


if __name__ == "__main__":
    cli.run(main)
