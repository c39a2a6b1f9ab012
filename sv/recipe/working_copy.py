"""A recipe in a folder of the user's own, which stands in for the root of a checkout."""

import shlex
import shutil
import sys
from pathlib import Path

from sv.errors import InputError
from sv.io.folders import new_folder

_PACKAGE = Path(__file__).resolve().parent.parent
_PATH_SH = """\
# Source this file to put the tools on PATH: . ./path.sh
SV_ROOT=$(CDPATH='' cd -P -- "$(dirname -- "${BASH_SOURCE[0]:-$0}")" > /dev/null && pwd)
export SV_ROOT LC_ALL=C
case $PATH in
  "$SV_ROOT/bin:"*) ;;
  *) export PATH="$SV_ROOT/bin:"%s":$SV_ROOT/utils:$PATH" ;;
esac
"""


def create_recipe(recipe: str, folder: Path) -> None:
    root = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parent  # Installed, or a checkout.
    recipes = sorted(path.parent.name for path in root.glob("egs/*/run.sh"))
    if recipe not in recipes:
        raise InputError(f"no recipe '{recipe}'; there are: {', '.join(recipes)}")
    if ":" in str(folder.resolve()):
        raise InputError(f"{folder.resolve()} has a colon, so it cannot go on PATH; choose another folder")
    with new_folder(folder) as out:
        for name in "conf", "local", "steps", "utils":
            shutil.copytree(root / name, out / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in "run.sh", "cmd.sh":
            shutil.copy(root / "egs" / recipe / name, out)
        (out / "path.sh").write_text(_PATH_SH % shlex.quote(str(_PACKAGE / "bin")))
        python = out / "bin/python3"  # A link would not do: Python finds its environment from its own path.
        python.parent.mkdir()
        python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        python.chmod(0o755)
