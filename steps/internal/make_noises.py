#!/usr/bin/env python3
"""Write the noises that a recipe adds: the recordings under --noise, or else generated ones.

The recordings under --responses are impulse responses. Each is written as loud as 16 bits allow.

Usage: make_noises.py [options] <background-data-dir> <wav-wspecifier>
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sv import cli
from sv.arrays import FloatArray
from sv.frontend.band import TELEPHONE_RATE
from sv.io.audio.wav_table import open_wav_writer
from sv.io.lists.datadir import DataDir
from sv.recipe.copies import generate_noises, recordings_under
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    noise: str = setting("", "Folder of noise recordings")
    responses: str = setting("", "Folder of impulse responses")
    band: int = setting(TELEPHONE_RATE, "Their sample rate", minimum=1000)
    training: bool = setting(False, "Generate the noises for training, which share nothing with those for tests")


def main(background: str, wspecifier: str, *, options: Options) -> None:
    noises: Iterator[tuple[str, FloatArray]]
    if options.responses:
        responses = recordings_under(Path(options.responses), options.band, margin=0.01)
        noises = ((key, samples * 32767 / (np.abs(samples).max() or 1)) for key, samples in responses)
    elif options.noise:
        noises = recordings_under(Path(options.noise), options.band)
    elif options.training:
        noises = generate_noises(DataDir.read(background), "train", 12, options.band)
    else:
        noises = generate_noises(DataDir.read(background), "test", 3, options.band)
    with open_wav_writer(wspecifier) as write:
        for key, samples in noises:
            write(key, samples, options.band)


if __name__ == "__main__":
    cli.run(main)
