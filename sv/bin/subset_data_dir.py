#!/usr/bin/env python3
"""Copy some utterances of a data directory to another: by default, <count> of them, evenly spread.

With --spk-list or --utt-list, leave out <count>. Also known as utils/subset_data_dir.sh.

Usage: subset_data_dir.py [options] <data-dir> [<count>] <data-out>
 e.g.: subset_data_dir.py --per-spk data/train 10 data/train_10
See also: split_data.py, combine_data.py
"""

from pathlib import Path

from sv import cli
from sv.datatools.divide import SubsetSettings, choose, choose_listed, parse_count
from sv.datatools.relative_paths import movable
from sv.datatools.repair import save
from sv.errors import InputError
from sv.io.lists.datadir import DataDir


def main(data_dir: str, count_or_out: str, data_out: str = "", *, settings: SubsetSettings) -> None:
    if bool(data_out) == bool(settings.spk_list or settings.utt_list):
        raise InputError("give <data-dir> <count> <data-out>, or --spk-list or --utt-list with <data-dir> <data-out>")
    data = DataDir.read(data_dir)
    utts = choose(data, parse_count(count_or_out), settings) if data_out else choose_listed(data, settings)
    out = Path(data_out or count_or_out)
    save(movable(data.subset(utts), Path(data_dir), out), out, [Path(data_dir)])
    cli.log.info("Kept %d of %d utterances", len(utts), len(data.utt2spk))


if __name__ == "__main__":
    cli.run(main)
