#!/usr/bin/env python3
"""Fit one stream's back end on a run's training vectors, and enrol the cohort that normalises its scores.

The stream's settings are in <exp>/streams.json. Its training vectors and any projection must be in place.

Usage: train_backend.py [options] <exp> <stream> <backend-dir-out>
 e.g.: train_backend.py exp svm exp/svm
See also: enroll_models.py, score_fold.py
"""

from pathlib import Path

from sv import cli
from sv.io.kaldi.models import parameter_file, write_parameter
from sv.io.kaldi.objects import write_matrix
from sv.io.kaldi.tables import open_writer
from sv.system.files import COHORT_MODELS, COHORT_SCORES
from sv.system.scorer import Cohort
from sv.system.selection import PartSettings
from sv.system.tables import wspecifier


def main(exp: str, name: str, backend_dir: str, *, part: PartSettings) -> None:
    stream, folder = part.stream(exp, name), Path(backend_dir)
    origin, table = stream.origin(), wspecifier(folder / f"{COHORT_MODELS}.scp")
    backend = stream.backend(only=["projection"])
    backend.fit()
    for parameter in backend.parameter_names:
        write_parameter(folder / parameter_file(parameter), backend.parameters[parameter])
    cohort = Cohort.fit(backend)
    write_matrix(folder / COHORT_SCORES, cohort.scores)
    with open_writer(table, origin=origin) as write:
        for speaker, model in zip(cohort.speakers, cohort.models, strict=True):
            write(speaker, model)


if __name__ == "__main__":
    cli.run(main)
