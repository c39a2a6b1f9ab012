#!/usr/bin/env python3
"""Print the name of a system's main score.

Usage: main_score.py <system-dir or exp>
"""

from pathlib import Path

from sv import cli
from sv.system.files import open_files
from sv.system.outputs import main_score


def main(system_dir: str) -> None:
    print(main_score(open_files(Path(system_dir)).description.streams))


if __name__ == "__main__":
    cli.run(main, echo=False)
