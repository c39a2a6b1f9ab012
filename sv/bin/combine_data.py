#!/usr/bin/env python3
"""Merge data directories. An id that is in several must mean the same in each.

A table that some of them lack is left out. Also known as utils/combine_data.sh.

Usage: combine_data.py <data-out> <data-dir>...
 e.g.: combine_data.py data/train data/sre04 data/sre05
See also: subset_data_dir.py
"""

from pathlib import Path

from sv import cli
from sv.datatools.relative_paths import movable
from sv.datatools.repair import save
from sv.errors import InputError
from sv.io.lists.datadir import DataDir, combine
from sv.io.text import read_table


def main(data_out: str, first: str, *others: str) -> None:
    sources = [Path(name) for name in (first, *others)]
    parts = [movable(DataDir.read(source), source) for source in sources]
    data = combine(parts)
    old = Path(data_out, "utt2spk")
    if old.is_file() and (utts := read_table(old).keys()) and utts.isdisjoint(data.utt2spk):
        raise InputError(
            f"will not overwrite {data_out}, as it holds none of these utterances; the output is the first argument, "
            "so name a new directory there, or remove this one"
        )
    save(data, Path(data_out), sources)
    if lost := {name for part in parts for name in part.tables} - data.tables.keys():
        cli.log.warning("Left out, because not every directory has them: %s", ", ".join(sorted(lost)))
    cli.log.info("%s has %d utterances", data_out, len(data.utt2spk))


if __name__ == "__main__":
    cli.run(main)
