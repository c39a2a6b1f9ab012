#!/usr/bin/env python3
"""Check and copy a data directory's table of vectors. Utterances that have none are added to its `skipped`.

Usage: import_vectors.py [options] <data-dir> <scp-out>
"""

from dataclasses import dataclass
from pathlib import Path

from sv import cli
from sv.datatools.vector_tables import usable_vectors
from sv.errors import InputError
from sv.io.kaldi.tables import open_writer, read_arrays
from sv.io.origin import Origin, origin_of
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
    if not table.is_file():
        raise InputError(f"{data} has no {table.name}; put the vectors there, or name their table in --vectors")
    utts, dim, origin = read_table(data / "utt2spk", 2), 0, Origin()
    if options.match:
        dim, origin = len(next(read_arrays(options.match, ndim=1))[1]), origin_of(options.match)
    with open_writer(wspecifier(Path(scp_out)), origin=origin_of(f"scp:{table}")) as write:
        for utt, vector in usable_vectors(table, read_table(table), utts, reasons, dim, origin):
            write(utt, vector)
        add_losses(data, reasons, options)


if __name__ == "__main__":
    cli.run(main)
