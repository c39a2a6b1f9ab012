#!/usr/bin/env python3
"""Train within-class covariance normalisation (WCCN) on the utterances in <utt2spk>, from any Kaldi vectors.

Where NAP removes the directions in which a speaker's own vectors differ most, WCCN shrinks them. The output is a Kaldi
matrix: the mean of the vectors, then one such direction a row, whose squared length is the share that is removed.

Usage: train_wccn.py [options] <vectors-rspecifier> <utt2spk> <wccn-out>
 e.g.: train_wccn.py --wccn-rank=200 scp:train.scp train/utt2spk wccn.mat
See also: score_wccn.py, train_nap.py
"""

import numpy as np

from sv import cli
from sv.io.kaldi.objects import write_matrix
from sv.io.kaldi.tables import read_vectors
from sv.io.origin import origin_of
from sv.io.overwrite import MatrixOut
from sv.io.text import read_table
from sv.models.wccn import train_wccn
from sv.system.backends.wccn import WccnOptions


def main(vectors_in: str, utt2spk: str, wccn_out: MatrixOut, *, options: WccnOptions) -> None:
    speakers = read_table(utt2spk, 2)
    _, vectors = read_vectors(vectors_in, list(speakers))
    wccn = train_wccn(vectors, list(speakers.values()), options.wccn_rank)
    write_matrix(wccn_out, np.vstack([wccn.mean, wccn.nuisance]), origin=origin_of(vectors_in))


if __name__ == "__main__":
    cli.run(main)
