#!/usr/bin/env python3
"""Split a data directory into <data-dir>/split<n>/1 to <n>, keeping each speaker whole.

With --per-utt, the folder is split<n>utt. Also known as utils/split_data.sh.

Usage: split_data.py [options] <data-dir> <n>
 e.g.: split_data.py data/train 8
See also: subset_data_dir.py, combine_data.py
"""

from pathlib import Path

from sv import cli
from sv.datatools.divide import SplitSettings, parse_count, split
from sv.datatools.relative_paths import movable
from sv.datatools.repair import save
from sv.io.lists.datadir import DataDir


def main(data_dir: str, n: str, *, settings: SplitSettings) -> None:
    data = movable(DataDir.read(data_dir), Path(data_dir), Path(data_dir, "split"))
    pieces = split(data, parse_count(n), settings)
    folder = Path(data_dir, f"split{len(pieces)}{'utt' if settings.per_utt else ''}")
    for number, utts in enumerate(pieces, 1):
        save(data.subset(utts), folder / str(number), [Path(data_dir)], keep_old=False)


if __name__ == "__main__":
    cli.run(main)
