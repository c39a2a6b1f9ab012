#!/usr/bin/env python3
"""List the utterances of a data directory that get a copy or, given the copies that were made, add those to it.

Usage: add_copies.py [options] <data-dir> <utt-list> [<wav-scp>]
"""

from sv import cli
from sv.io.lists.datadir import DataDir
from sv.io.text import read_table, write_lines
from sv.recipe.copies import KindSettings, add_copies, copy_roles


def main(data_dir: str, utt_list: str, wav_scp: str = "", *, copies: KindSettings) -> None:
    data = DataDir.read(data_dir)
    if wav_scp:
        add_copies(data, read_table(wav_scp), copies.kind).write(data_dir)
    else:
        write_lines(utt_list, copy_roles(data, copies.kind))


if __name__ == "__main__":
    cli.run(main)
