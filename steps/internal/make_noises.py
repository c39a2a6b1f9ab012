#!/usr/bin/env python3
"""Write the noises that a recipe adds: the recordings under --noise, or else generated ones.

Usage: make_noises.py [options] <background-data-dir> <wav-wspecifier>
"""

from dataclasses import dataclass
from pathlib import Path

from sv import cli
from sv.frontend.noise import NOISE_RATE
from sv.io.datadir import DataDir
from sv.io.wav_table import open_wav_writer
from sv.recipe.copies import generate_noises, recorded_noises
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    noise: str = setting("", "Folder of noise recordings")
    training: bool = setting(False, "Generate the noises for training, which share nothing with those for tests")


def main(background: str, wspecifier: str, *, options: Options) -> None:
    if options.noise:
        noises = recorded_noises(Path(options.noise))
    elif options.training:
        noises = generate_noises(DataDir.read(background), "train", 12)
    else:
        noises = generate_noises(DataDir.read(background), "test", 3)
    with open_wav_writer(wspecifier) as write:
        for key, samples in noises:
            write(key, samples, NOISE_RATE)


if __name__ == "__main__":
    cli.run(main)
