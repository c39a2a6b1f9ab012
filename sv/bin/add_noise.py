#!/usr/bin/env python3
"""Add noise at a signal-to-noise ratio measured as FaNT does: P.56 active speech level, with G.712 weighting.

The utterance id and --seed choose one of the noise recordings and a place in it. A mixture that would clip is scaled
down. The output is at --sample-frequency, to which speech and noise of a higher rate are resampled.
With several ratios, the audio is read once and each ratio has an output of its own.

Usage: add_noise.py [options] --noise=<wav-rspecifier> <wav-rspecifier> <wav-wspecifier> [<next-wspecifier>...]
 e.g.: add_noise.py --snr=6 --noise=scp:noise.scp scp:data/test/wav.scp ark,scp:noisy.ark,noisy.scp
       add_noise.py --snr=15,6 --noise=scp:noise.scp scp:data/test/wav.scp ark:15db.ark ark:6db.ark
See also: denoise_wav.py
"""

from contextlib import ExitStack, suppress
from dataclasses import dataclass

from sv import cli
from sv.arrays import FloatArray
from sv.errors import InputError
from sv.frontend.noise import NOISE_RATE, Noise, mixtures, speech_level
from sv.io.audio.wav_table import WavSettings, map_wavs, open_wav_writer, read_noises
from sv.io.kaldi.objects import located
from sv.io.overwrite import NoisyAudioOut
from sv.settings import Settings, setting

_MAX_SNR = 100


@dataclass(frozen=True)
class Options(Settings):
    noise: str = setting("", "Rspecifier of mono noise recordings, which are held in memory; required")
    sample_frequency: int = setting(
        NOISE_RATE, "Sampling rate of the output, in Hz", minimum=NOISE_RATE, maximum=384000
    )
    snr: str = setting("15", "Signal-to-noise ratio in dB, or several with commas")
    seed: int = setting(0, "Seeds the choice of noise, together with the utterance id", minimum=0)

    def snrs(self) -> list[float]:
        with suppress(ValueError):
            snrs = [float(text) for text in self.snr.split(",")]
            if all(abs(snr) <= _MAX_SNR for snr in snrs):
                return snrs
        raise InputError(f"--snr must be numbers from -{_MAX_SNR} to {_MAX_SNR}, not '{self.snr}'")


def main(rspecifier: str, wspecifier: NoisyAudioOut, *more: NoisyAudioOut, options: Options, wav: WavSettings) -> None:
    if len(snrs := options.snrs()) != 1 + len(more):
        raise InputError(f"--snr={options.snr} needs one output for each ratio, not {1 + len(more)}")
    if not options.noise:
        raise InputError("--noise is required, as in --noise=scp:noise.scp")
    noises, rate = [], options.sample_frequency
    for key, samples in read_noises(options.noise, rate).items():
        with located(f"{options.noise}: {key}"):
            noises.append(Noise(samples, rate))

    def mix(key: str, samples: FloatArray, _rate: int) -> list[FloatArray]:
        return list(mixtures(samples, speech_level(samples, rate), noises, snrs, key, options.seed))

    with ExitStack() as stack:
        writers = [stack.enter_context(open_wav_writer(name, {"noise": "added"})) for name in (wspecifier, *more)]
        for key, mixed in map_wavs(mix, rspecifier, wav, rate=rate):
            for write, samples in zip(writers, mixed, strict=True):
                write(key, samples, rate)


if __name__ == "__main__":
    cli.run(main)
