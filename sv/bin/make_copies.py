#!/usr/bin/env python3
"""Write altered copies of audio under the same ids, as a recipe makes them of its training and enrolment speech.

The kinds hvac and babble add one of a run's noises at 3 to 18 dB. The audio chooses the noise and the level, so it
gets the same copy under any name. The kind telephone is a band-pass from 300 to 3400 Hz.
With both noises, the audio is read once and each kind has an output of its own.

Usage: make_copies.py [options] <wav-rspecifier> <wav-wspecifier> [<babble-wspecifier>]
 e.g.: make_copies.py --kind=babble --noise=ark:exp/system/noises.ark scp:wav.scp ark:babble.ark
       make_copies.py --kind=hvac,babble --noise=ark:exp/system/noises.ark scp:wav.scp ark:hvac.ark ark:babble.ark
See also: add_noise.py
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from sv import cli
from sv.arrays import FloatArray
from sv.errors import InputError, UnusableError
from sv.frontend.augment import NoisyCopier
from sv.frontend.band import TELEPHONE_RATE, to_band
from sv.frontend.channel import telephone_channel
from sv.frontend.resample import resample
from sv.io.audio.wav_table import WavSettings, map_wavs, open_wav_writer, read_noises
from sv.io.overwrite import NoisyAudioOut
from sv.io.text import read_lines
from sv.progress import Skips
from sv.recipe.copies import KindSettings
from sv.settings import setting


@dataclass(frozen=True)
class Options(KindSettings):
    noise: str = setting("", "Rspecifier of a run's noises.ark, for hvac and babble")
    band: int = setting(TELEPHONE_RATE, "Sample rate of the copies", minimum=1000)
    utt_list: str = setting("", "Copy only the utterances that this file lists")


def main(rspecifier: str, wspecifier: NoisyAudioOut, *more: NoisyAudioOut, options: Options, wav: WavSettings) -> None:
    kinds, band, skips = options.kinds(), options.band, Skips(wav)
    if len(kinds) != 1 + len(more):
        raise InputError(f"--kind={options.kind} needs one output for each kind, not {1 + len(more)}")
    if kinds != ["telephone"] and not options.noise:
        raise InputError(f"--kind={options.kind} needs --noise, as in --noise=ark:exp/system/noises.ark")
    copier = None if kinds == ["telephone"] else NoisyCopier(read_noises(options.noise, band), band)
    wanted = {utt for _, utt in read_lines(options.utt_list)} if options.utt_list else None

    def study(_utt: str, samples: FloatArray, rate: int) -> Callable[[str], FloatArray]:
        if copier:
            copies = copier.copies(to_band(samples, rate, band, rate >= TELEPHONE_RATE))
            return lambda kind: copies(kind).samples
        return lambda _: resample(telephone_channel(to_band(samples, rate, TELEPHONE_RATE)), TELEPHONE_RATE, band)

    with ExitStack() as stack:
        writers = [stack.enter_context(open_wav_writer(name, {"noise": "added"})) for name in (wspecifier, *more)]
        for utt, copy in map_wavs(study, rspecifier, wav, skips, only=wanted):
            for kind, write in zip(kinds, writers, strict=True):
                try:
                    write(utt, copy(kind), band)
                except UnusableError as error:
                    skips.add(utt, error)


if __name__ == "__main__":
    cli.run(main)
