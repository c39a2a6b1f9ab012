#!/usr/bin/env python3
"""Join the tables of the jobs of extract_vectors.py, and hold each set to its loss budget.

Usage: gather_vectors.py [options] <system-dir> <data> <tables-dir> <number-of-jobs>
"""

from pathlib import Path

from sv import cli
from sv.progress import SkipSettings
from sv.system.extraction import gather_vectors
from sv.system.system import System
from sv.system.tables import Tables


def main(system_dir: str, data: str, tables_dir: str, jobs: str, *, skip: SkipSettings) -> None:
    gather_vectors(System(system_dir), Path(data), Tables(Path(tables_dir)), int(jobs), skip)


if __name__ == "__main__":
    cli.run(main)
