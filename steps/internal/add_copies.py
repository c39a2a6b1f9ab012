#!/usr/bin/env python3
"""Write <kind>.list, the utterances of a data directory that get a copy, or add the copies in <kind>.scp to it.

Both files are in the directory's audio/.

Usage: add_copies.py [options] <list|add> <data-dir>
"""

from pathlib import Path

from sv import cli
from sv.io.lists.datadir import DataDir
from sv.io.text import read_table, write_lines
from sv.recipe.copies import KindSettings, add_copies, copy_roles


def main(action: str, data_dir: str, *, copies: KindSettings) -> None:
    data, folder = DataDir.read(data_dir), Path(data_dir, "audio")
    if action == "list":
        for kind in copies.kinds():
            write_lines(folder / f"{kind}.list", copy_roles(data, kind))
    else:
        for kind in copies.kinds():
            data = add_copies(data, read_table(folder / f"{kind}.scp"), kind)
        data.write(data_dir)


if __name__ == "__main__":
    cli.run(main)
