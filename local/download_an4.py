#!/usr/bin/env python3
"""Fetch one pinned commit of AN4 with git, about 92 MB. A folder that is there already is kept.

AN4 is by Carnegie Mellon University, and is free for any use under the terms in its LICENSE.

Usage: download_an4.py [options] <corpus-out>
 e.g.: download_an4.py downloads/an4
"""

from dataclasses import dataclass
from pathlib import Path

from corpus import an4
from sv import cli
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    mirror: str = setting(an4.REPOSITORY, "URL of a git repository that has the commit")


def main(corpus: str, *, options: Options) -> None:
    an4.fetch(options.mirror, Path(corpus))


if __name__ == "__main__":
    cli.run(main)
