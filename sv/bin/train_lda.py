#!/usr/bin/env python3
"""Train LDA on the utterances in <utt2spk>, as an affine matrix like that of Kaldi's ivector-compute-lda.

Usage: train_lda.py [options] <vectors-rspecifier> <utt2spk> <matrix-out>
 e.g.: train_lda.py --dim=150 scp:ivector.scp utt2spk lda.mat
See also: train_plda.py, score_plda.py
"""

from sv import cli
from sv.io.kaldi.objects import write_matrix
from sv.io.kaldi.tables import joined_runs, read_vector_runs
from sv.io.origin import origin_of
from sv.io.overwrite import MatrixOut
from sv.io.text import read_table
from sv.models.lda import SCATTER_ROWS, LdaSettings, lda_of, running_scatter


def main(vectors_in: str, utt2spk: str, matrix_out: MatrixOut, *, settings: LdaSettings) -> None:
    speakers = read_table(utt2spk, 2)
    dim, runs = read_vector_runs(vectors_in, speakers)
    parts = ((vectors, [speakers[utt] for utt in utts]) for utts, vectors in joined_runs(runs, SCATTER_ROWS))
    lda = lda_of(*running_scatter(parts, speakers.values(), dim), settings)
    write_matrix(matrix_out, lda, origin=origin_of(vectors_in))


if __name__ == "__main__":
    cli.run(main)
