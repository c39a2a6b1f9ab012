#!/usr/bin/env python3
"""Train LDA on the utterances in <utt2spk>, as an affine matrix like that of Kaldi's ivector-compute-lda.

Usage: train_lda.py [options] <vectors-rspecifier> <utt2spk> <matrix-out>
 e.g.: train_lda.py --dim=150 scp:ivector.scp utt2spk lda.mat
See also: train_plda.py, score_plda.py
"""

from sv import cli
from sv.io.kaldi.objects import write_matrix
from sv.io.kaldi.tables import read_vectors
from sv.io.origin import origin_of
from sv.io.overwrite import MatrixOut
from sv.io.text import read_table
from sv.models.lda import LdaSettings, train_lda


def main(vectors_in: str, utt2spk: str, matrix_out: MatrixOut, *, settings: LdaSettings) -> None:
    speakers = read_table(utt2spk, 2)
    _, vectors = read_vectors(vectors_in, list(speakers))
    write_matrix(matrix_out, train_lda(vectors, list(speakers.values()), settings), origin=origin_of(vectors_in))


if __name__ == "__main__":
    cli.run(main)
