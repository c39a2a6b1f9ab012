#!/usr/bin/env python3
"""Run a recipe under its supervisor. utils/recipe.sh calls this with the recipe's script and its arguments."""

import sys
from pathlib import Path

from sv import process
from sv.recipe.supervisor import supervise

if __name__ == "__main__":
    del sys.argv[0]  # Messages carry the recipe's name.
    process.exit_after(lambda: supervise(Path(sys.argv[0]), sys.argv[1:]), error_status=1)
