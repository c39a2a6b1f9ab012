#!/usr/bin/env python3
"""Write a test set again with other audio, that of <data-dir-out>/audio/wav.scp, under the same ids and trials.

Usage: derive_test_set.py <source-data-dir> <data-dir-out>...
"""

import shutil
from pathlib import Path

from sv import cli
from sv.io.lists.datadir import DataDir
from sv.io.text import read_table
from sv.recipe.copies import with_audio


def main(source: str, *data_dirs_out: str) -> None:
    for out in map(Path, data_dirs_out):
        with_audio(DataDir.read(source), read_table(out / "audio/wav.scp")).write(out)
        if Path(source, "trials").exists():
            shutil.copyfile(Path(source, "trials"), out / "trials")


if __name__ == "__main__":
    cli.run(main)
