#!/usr/bin/env python3
"""Fit the projection of one stream's back end, such as NAP or LDA, on a run's training vectors.

The stream's settings are in <exp>/streams.json.

Usage: train_projection.py [options] <exp> <stream> <matrix-out>
 e.g.: train_projection.py exp svm exp/nap/final.mat
See also: train_backend.py, train_nap.py, train_lda.py
"""

from pathlib import Path

from sv import cli
from sv.errors import InputError
from sv.io.kaldi.objects import write_matrix
from sv.io.origin import origin_of
from sv.io.overwrite import MatrixOut
from sv.system.selection import PartSettings


def main(exp: str, name: str, matrix_out: MatrixOut, *, part: PartSettings) -> None:
    stream = part.stream(exp, name)
    backend = stream.backend(only=())
    if not backend.projection_folder_name:
        raise InputError(f"the back end of {name} has no projection")
    backend.fit_projection()
    Path(matrix_out).parent.mkdir(parents=True, exist_ok=True)
    origin = origin_of(stream.files.table(stream.training_name))
    write_matrix(matrix_out, backend.parameters["projection"], origin=origin)


if __name__ == "__main__":
    cli.run(main)
