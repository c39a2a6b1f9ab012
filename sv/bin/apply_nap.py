#!/usr/bin/env python3
"""Remove the nuisance directions from any Kaldi vectors.

Usage: apply_nap.py [options] <nap> <vectors-rspecifier> <vectors-wspecifier>
 e.g.: apply_nap.py nap.mat scp:ivector.scp ark:-
See also: train_nap.py
"""

from sv import cli
from sv.errors import nonempty
from sv.io.kaldi.models import nap_dim, read_nap
from sv.io.kaldi.tables import open_writer, read_arrays
from sv.io.origin import projected_origin
from sv.io.overwrite import ProjectedArraysOut
from sv.models.nap import project


def main(nap_in: str, vectors_in: str, vectors_out: ProjectedArraysOut) -> None:
    nap = read_nap(nap_in)
    with open_writer(vectors_out, origin=projected_origin(nap_in, nap, vectors_in)) as write:
        for key, vector in nonempty(read_arrays(vectors_in, ndim=1, dim=nap_dim(nap)), vectors_in):
            write(key, project(vector[None], nap)[0])


if __name__ == "__main__":
    cli.run(main)
