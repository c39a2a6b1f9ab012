#!/usr/bin/env python3
"""Write the lines of an scp file that belong to the utterances of a data directory.

Usage: select_vectors.py <scp> <data-dir> <scp-out>
"""

from pathlib import Path

from sv import cli
from sv.errors import InputError, examples
from sv.io.text import read_table, write_table


def main(scp: str, data_dir: str, scp_out: str) -> None:
    table, utts = read_table(scp), read_table(Path(data_dir, "utt2spk"), 2)
    if missing := [utt for utt in utts if utt not in table]:
        raise InputError(f"{scp} lacks {len(missing)} utterances of {data_dir}: {examples(missing)}; rerun stage 1")
    write_table(scp_out, {utt: table[utt] for utt in utts})


if __name__ == "__main__":
    cli.run(main)
