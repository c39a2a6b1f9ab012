#!/usr/bin/env python3
"""Remove the nuisance directions from any Kaldi vectors.

Usage: apply_nap.py [options] <nap> <vectors-rspecifier> <vectors-wspecifier>
 e.g.: apply_nap.py nap.mat scp:ivector.scp ark:-
See also: train_nap.py
"""

from sv import cli
from sv.io.models import nap_dim, read_nap
from sv.io.origin import common_origin, digest
from sv.io.tables import open_writer, read_arrays
from sv.models.nap import project


def main(nap_in: str, vectors_in: str, vectors_out: str) -> None:
    nap = read_nap(nap_in)
    with open_writer(vectors_out, origin=common_origin(nap_in, vectors_in) | {"nap": digest(nap)}) as write:
        for key, vector in read_arrays(vectors_in, ndim=1, dim=nap_dim(nap)):
            write(key, project(vector[None], nap)[0])


if __name__ == "__main__":
    cli.run(main)
