#!/usr/bin/env python3
"""Print the name of a system's main score.

Usage: main_score.py <system-dir or exp>
"""

from sv import cli
from sv.system.system import open_models


def main(system_dir: str) -> None:
    print(open_models(system_dir).scores)


if __name__ == "__main__":
    cli.run(main, echo=False)
