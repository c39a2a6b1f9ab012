#!/usr/bin/env python3
"""Add noise at a signal-to-noise ratio measured as FaNT does: P.56 active speech level, with G.712 weighting.

The utterance id and --seed choose one of the noise recordings and a place in it. A mixture that would clip is scaled
down. The output is at --sample-frequency, to which speech and noise of a higher rate are resampled.

Usage: add_noise.py [options] --noise=<wav-rspecifier> <wav-rspecifier> <wav-wspecifier>
 e.g.: add_noise.py --snr=6 --noise=scp:noise.scp scp:data/test/wav.scp ark,scp:noisy.ark,noisy.scp
See also: denoise_wav.py
"""

from dataclasses import dataclass

from sv import cli
from sv.arrays import FloatArray
from sv.errors import InputError
from sv.frontend.noise import NOISE_RATE, Noise, add_noise
from sv.io.audio.wav_map import map_wavs
from sv.io.audio.wav_table import WavSettings, open_wav_writer, read_noises
from sv.io.kaldi.objects import located
from sv.io.overwrite import NoisyAudioOut
from sv.progress import Skips, SkipSettings
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    noise: str = setting("", "Rspecifier of mono noise recordings, which are held in memory; required")
    sample_frequency: int = setting(
        NOISE_RATE, "Sampling rate of the output, in Hz", minimum=NOISE_RATE, maximum=384000
    )
    snr: float = setting(15.0, "Signal-to-noise ratio in dB", minimum=-100, maximum=100)
    seed: int = setting(0, "Seeds the choice of noise, together with the utterance id", minimum=0)


def main(rspecifier: str, wspecifier: NoisyAudioOut, *, options: Options, wav: WavSettings, skip: SkipSettings) -> None:
    if not options.noise:
        raise InputError("--noise is required, as in --noise=scp:noise.scp")
    noises, rate = [], options.sample_frequency
    for key, samples in read_noises(options.noise, rate).items():
        with located(f"{options.noise}: {key}"):
            noises.append(Noise(samples, rate))

    def mix(key: str, samples: FloatArray, _rate: int) -> FloatArray:
        return add_noise(samples, noises, options.snr, key, options.seed)

    with open_wav_writer(wspecifier, {"noise": "added"}) as write:
        for key, samples in map_wavs(mix, rspecifier, wav, Skips(skip), rate=rate):
            write(key, samples, rate)


if __name__ == "__main__":
    cli.run(main)
