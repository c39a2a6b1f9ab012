#!/usr/bin/env python3
"""Check and copy a data directory's table of vectors. Utterances that have none are added to its `skipped`.

Usage: import_vectors.py [options] <data-dir> <scp-out>
"""

from dataclasses import dataclass
from pathlib import Path

from sv import cli
from sv.datatools.vector_tables import usable_vectors
from sv.io.kaldi.tables import open_writer
from sv.io.origin import origin_of
from sv.io.text import read_table
from sv.progress import SkipSettings
from sv.recipe.skipped import add_losses
from sv.settings import setting
from sv.system.extractors.imported import ImportedOptions
from sv.system.tables import wspecifier


@dataclass(frozen=True)
class Options(ImportedOptions, SkipSettings):
    match: str = setting("", "Rspecifier of the training vectors, which these must match")


def main(data_dir: str, scp_out: str, *, options: Options) -> None:
    data, reasons = Path(data_dir), dict[str, str]()
    table = data / options.vectors
    with open_writer(wspecifier(Path(scp_out)), origin=origin_of(f"scp:{table}")) as write:
        for utt, vector in usable_vectors(table, read_table(data / "utt2spk", 2), reasons, options.match):
            write(utt, vector)
        add_losses(data, reasons, options)


if __name__ == "__main__":
    cli.run(main)
