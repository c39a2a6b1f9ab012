#!/usr/bin/env python3
"""Make a working copy of a recipe in a new folder: an4, custom, librispeech, sre12 or yoho.

The copy has its own run.sh, conf, local, steps and utils to edit. It runs with the Python and the tools that made it.

Usage: create_recipe.py <recipe> <folder>
 e.g.: create_recipe.py yoho my-yoho && my-yoho/run.sh --demo
"""

from pathlib import Path

from sv import cli
from sv.recipe.working_copy import create_recipe


def main(recipe: str, folder: str) -> None:
    create_recipe(recipe, Path(folder))
    cli.log.info("Created %s; see its --help", Path(folder, "run.sh"))


if __name__ == "__main__":
    cli.run(main, echo=False)
