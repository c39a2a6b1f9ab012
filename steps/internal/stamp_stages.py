#!/usr/bin/env python3
"""Check that the stages before <first> are up to date or, without <last>, record that stage <first> has finished.

The settings come on stdin, as lines of stage, name, value and path (or nothing), with tabs between them.

Usage: stamp_stages.py <first> [<last>]
"""

import sys

from sv import cli
from sv.recipe import stamps


def main(first: str, last: str = "") -> None:
    rows = (line.rstrip("\n").split("\t") for line in sys.stdin)
    settings = [stamps.Setting(int(stage), *rest) for stage, *rest in rows]
    if last:
        stamps.check(int(first), int(last), settings)
    else:
        stamps.record(int(first), settings)


if __name__ == "__main__":
    cli.run(main, echo=False)
