#!/usr/bin/env python3
"""Write the impulse responses under a folder as one archive, each as loud as 16 bits allow.

Usage: read_responses.py [options] <folder> <band> <wav-wspecifier>
"""

from pathlib import Path

import numpy as np

from sv import cli
from sv.io.audio.wav_table import open_wav_writer
from sv.recipe.copies import recordings_under


def main(folder: str, band: str, wspecifier: str) -> None:
    with open_wav_writer(wspecifier) as write:
        for key, response in recordings_under(Path(folder), int(band), margin=0.01):
            write(key, response * 32767 / (np.abs(response).max() or 1), int(band))


if __name__ == "__main__":
    cli.run(main)
