#!/usr/bin/env python3
"""Repair a data directory in place: sort and clean its tables, and keep the utterances that all of them cover.

The old tables go to a new folder each time: .backup, then .backup.1 and so on. Also known as utils/fix_data_dir.sh.

Usage: fix_data_dir.py <data-dir>
 e.g.: fix_data_dir.py data/train
See also: validate_data_dir.py
"""

from pathlib import Path

from sv import cli
from sv.datatools.repair import fix


def main(data_dir: str) -> None:
    fix(Path(data_dir))


if __name__ == "__main__":
    cli.run(main)
