#!/usr/bin/env python3
"""Write this job's share of altered copies of training audio, under the ids of the originals.

Usage: make_copies.py [options] <data-dir> <wav-wspecifier>
"""

from dataclasses import dataclass

from sv import cli
from sv.arrays import FloatArray
from sv.frontend.augment import NoisyCopier
from sv.frontend.channel import telephone_channel
from sv.frontend.noise import NOISE_RATE
from sv.io.datadir import DataDir
from sv.io.wav_map import map_wavs
from sv.io.wav_table import WavSettings, open_wav_writer, read_noises
from sv.progress import Skips, SkipSettings
from sv.recipe.copies import KindSettings, copy_roles
from sv.settings import setting


@dataclass(frozen=True)
class Options(KindSettings):
    noise: str = setting("", "Rspecifier of the training noises from make_noises.py")


def main(data_dir: str, wspecifier: str, *, options: Options, wav: WavSettings) -> None:
    wanted = copy_roles(DataDir.read(data_dir), options.kind)
    copier = None if options.kind == "telephone" else NoisyCopier(read_noises(options.noise))

    def alter(utt: str, samples: FloatArray, _rate: int) -> FloatArray | None:
        if utt not in wanted:
            return None
        return copier.copy(samples, options.kind) if copier else telephone_channel(samples)

    skips = Skips(SkipSettings(max_skipped=100))  # Stage 1 names and counts the originals.
    with open_wav_writer(wspecifier) as write:
        for utt, samples in map_wavs(alter, f"scp:{data_dir}/wav.scp", wav, skips, rate=NOISE_RATE):
            if samples is not None:
                write(utt, samples, NOISE_RATE)


if __name__ == "__main__":
    cli.run(main)
