#!/usr/bin/env python3
"""Add the utterances that compute_vectors.py gave no vector to their directory's `skipped`, within its loss budget.

Usage: count_losses.py [options] <vector-dir> <data-dir>...
"""

from pathlib import Path

from sv import cli
from sv.io.text import read_table
from sv.progress import SkipSettings
from sv.recipe.skipped import add_losses


def main(vector_dir: str, *data_dirs: str, skip: SkipSettings) -> None:
    for data in map(Path, data_dirs):
        vectors, reasons = (read_table(Path(vector_dir, f"{data.name}.{kind}")) for kind in ("scp", "skipped"))
        lost = [utt for utt in read_table(data / "utt2spk", 2) if utt not in vectors]
        add_losses(data, {utt: reasons.get(utt, "it has no audio") for utt in lost}, skip)


if __name__ == "__main__":
    cli.run(main)
