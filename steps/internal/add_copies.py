#!/usr/bin/env python3
"""Add to a data directory the copies that make_copies.py wrote.

Usage: add_copies.py [options] <wav-scp> <data-dir>
"""

from sv import cli
from sv.io.datadir import DataDir
from sv.io.text import read_table
from sv.recipe.copies import KindSettings, add_copies


def main(wav_scp: str, data_dir: str, *, copies: KindSettings) -> None:
    add_copies(DataDir.read(data_dir), read_table(wav_scp), copies.kind).write(data_dir)


if __name__ == "__main__":
    cli.run(main)
