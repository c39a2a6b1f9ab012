"""The entry point of every tool that pip installs."""

import runpy
import sys
from pathlib import Path


def run_tool() -> None:
    """Run the file in sv/bin that has the name of the command."""
    runpy.run_path(str(Path(__file__).parent / "bin" / Path(sys.argv[0]).resolve().name), run_name="__main__")
