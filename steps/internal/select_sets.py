#!/usr/bin/env python3
"""Write the usable utterances of each role and set as data directories under <exp>, by gender if asked.

Usage: select_sets.py [options] <data> <exp>
"""

from dataclasses import dataclass
from pathlib import Path

from sv import cli
from sv.recipe.sets import select_sets
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    gender_dependent: bool = setting(False, "Give each gender its own models")


def main(data: str, exp: str, *, options: Options) -> None:
    select_sets(Path(data), Path(exp), options.gender_dependent)


if __name__ == "__main__":
    cli.run(main)
