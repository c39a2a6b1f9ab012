#!/usr/bin/env python3
"""Compute one job's share of the vectors that a system needs to score the trials in <data>.

This is the parallel part of steps/score_trials.sh, which makes <data>, with its directories enroll and test.

Usage: extract_vectors.py [options] <system-dir> <data> <tables-dir>
 e.g.: extract_vectors.py --job=1/4 exp/system new/data new/exp/tables
See also: score_trials.py
"""

from pathlib import Path

from sv import cli
from sv.io.jobs import JobSettings
from sv.system.extraction import extract_vectors
from sv.system.selection import SelectionSettings
from sv.system.system import System
from sv.system.tables import Tables


def main(system_dir: str, data: str, tables_dir: str, *, selection: SelectionSettings, jobs: JobSettings) -> None:
    system = System(system_dir)
    outputs, baseline = selection.select(system)
    extract_vectors(system, outputs.values(), baseline, Path(data), Tables(Path(tables_dir)), jobs)


if __name__ == "__main__":
    cli.run(main)
