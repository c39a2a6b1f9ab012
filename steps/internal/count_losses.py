#!/usr/bin/env python3
"""Add the utterances that extract_embeddings.py skipped to a data directory's `skipped`, within its loss budget.

Usage: count_losses.py [options] <data-dir> <counts>
"""

from pathlib import Path

from sv import cli
from sv.io.text import read_table
from sv.progress import SkipSettings
from sv.recipe.skipped import add_losses


def main(data_dir: str, counts_in: str, *, skip: SkipSettings) -> None:
    data, counts = Path(data_dir), read_table(counts_in)
    lines = {utt: counts.get(utt, "0 0 it has no audio").split(None, 2) for utt in read_table(data / "utt2spk", 2)}
    add_losses(data, {utt: fields[2] for utt, fields in lines.items() if len(fields) > 2}, skip)


if __name__ == "__main__":
    cli.run(main)
