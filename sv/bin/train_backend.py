#!/usr/bin/env python3
"""Fit one stream's back end on a run's training vectors, and enrol the cohort that normalises its scores.

The stream's settings are in <exp>/streams.json. Its training vectors and any projection must be in place.

Usage: train_backend.py [options] <exp> <stream> <backend-dir-out>
 e.g.: train_backend.py exp svm exp/svm
See also: enroll_models.py, score_fold.py
"""

from pathlib import Path

from sv import cli
from sv.system.scorer import Cohort
from sv.system.selection import PartSettings
from sv.system.stream import write_cohort, write_parameters
from sv.system.tables import wspecifier


def main(exp: str, name: str, backend_dir: str, *, part: PartSettings) -> None:
    stream, folder = part.stream(exp, name), Path(backend_dir)
    origin, table = stream.origin(), wspecifier(folder / "tnorm.scp")
    stream.backend.fit()
    write_parameters(stream.backend, folder)
    write_cohort(Cohort.fit(stream.backend), folder, table, origin)


if __name__ == "__main__":
    cli.run(main)
