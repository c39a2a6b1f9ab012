#!/usr/bin/env python3
"""Write a test set again with other audio, under the same ids and trials.

Usage: derive_test_set.py <source-data-dir> <wav-scp> <data-dir-out>
"""

import shutil
from pathlib import Path

from sv import cli
from sv.io.lists.datadir import DataDir
from sv.io.text import read_table
from sv.recipe.copies import with_audio


def main(source: str, wav_scp: str, data_out: str) -> None:
    with_audio(DataDir.read(source), read_table(wav_scp)).write(data_out)
    if Path(source, "trials").exists():
        shutil.copyfile(Path(source, "trials"), Path(data_out, "trials"))


if __name__ == "__main__":
    cli.run(main)
