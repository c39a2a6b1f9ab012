#!/usr/bin/env python3
"""Train nuisance attribute projection on the utterances in <utt2spk>, from any Kaldi vectors.

The output is a Kaldi matrix with one nuisance direction a row.

Usage: train_nap.py [options] <vectors-rspecifier> <utt2spk> <nap-out>
 e.g.: train_nap.py --rank=40 scp:vectors.scp utt2spk nap.mat
See also: apply_nap.py, train_svms.py
"""

from sv import cli
from sv.io.kaldi.objects import write_matrix
from sv.io.kaldi.tables import read_vectors
from sv.io.origin import origin_of
from sv.io.overwrite import MatrixOut
from sv.io.text import read_table
from sv.models.nap import NapSettings, train_nap


def main(vectors_in: str, utt2spk: str, nap_out: MatrixOut, *, settings: NapSettings) -> None:
    speakers = read_table(utt2spk, 2)
    _, vectors = read_vectors(vectors_in, list(speakers))
    write_matrix(nap_out, train_nap(vectors, list(speakers.values()), settings), origin=origin_of(vectors_in))


if __name__ == "__main__":
    cli.run(main)
