#!/usr/bin/env python3
"""Download the subsets of LibriSpeech that the recipe uses, about 1.7 GB, and check their MD5s.

A subset that is there already is kept, and an interrupted download resumes.
LibriSpeech is by Panayotov, Chen, Povey and Khudanpur, under CC BY 4.0.

Usage: download_librispeech.py [options] <folder>
"""

from dataclasses import dataclass
from pathlib import Path

from corpus.librispeech import ARCHIVES, fetch
from sv import cli
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    mirror: str = setting("https://www.openslr.org/resources", "URL of the folder that holds 12/ and 31/")
    train_clean_100: bool = setting(False, "Fetch train-clean-100 too: 6.4 GB, and 251 background speakers")


def main(folder: str, *, options: Options) -> None:
    for subset in ARCHIVES:
        if subset != "train-clean-100" or options.train_clean_100:
            fetch(subset, options.mirror, Path(folder))


if __name__ == "__main__":
    cli.run(main)
