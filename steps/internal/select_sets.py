#!/usr/bin/env python3
"""Write the usable utterances of each role and set as data directories under <exp>, by gender if asked.

Usage: select_sets.py [options] <data> <exp>
"""

from pathlib import Path

from sv import cli
from sv.recipe.sets import select_sets
from sv.recipe.settings import DataSettings


def main(data: str, exp: str, *, options: DataSettings) -> None:
    select_sets(Path(data), Path(exp), options.gender_dependent)


if __name__ == "__main__":
    cli.run(main)
