#!/usr/bin/env python3
"""Check each data directory's table of vectors, and copy it to <vector-dir>/<name of data-dir>.scp.

It must match the train.scp that is there. Utterances that have no vector are added to their directory's `skipped`.

Usage: import_vectors.py [options] <vector-dir> <data-dir>...
"""

from pathlib import Path

from sv import cli
from sv.datatools.vector_tables import usable_vectors
from sv.errors import InputError
from sv.io.kaldi.tables import open_writer, read_arrays
from sv.io.origin import Origin, origin_of
from sv.io.text import read_table
from sv.progress import SkipSettings
from sv.recipe.skipped import add_losses
from sv.system.extractors.imported import ImportedOptions
from sv.system.tables import wspecifier


def main(vector_dir: str, *data_dirs: str, options: ImportedOptions, skip: SkipSettings) -> None:
    for data in map(Path, data_dirs):
        if not (table := data / options.vectors).is_file():
            raise InputError(f"{data} has no {table.name}; put the vectors there, or name their table in --vectors")
        utts, reasons, dim, origin = read_table(data / "utt2spk", 2), dict[str, str](), 0, Origin()
        if data.name != "train":
            training = f"scp:{vector_dir}/train.scp"
            dim, origin = len(next(read_arrays(training, ndim=1))[1]), origin_of(training)
        with open_writer(wspecifier(Path(vector_dir, f"{data.name}.scp")), origin=origin_of(f"scp:{table}")) as write:
            for utt, vector in usable_vectors(table, read_table(table), utts, reasons, dim, origin):
                write(utt, vector)
            add_losses(data, reasons, skip)


if __name__ == "__main__":
    cli.run(main)
