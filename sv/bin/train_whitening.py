#!/usr/bin/env python3
"""Train a whitening of anchor vectors on the utterances in <utt2spk>, as an affine matrix for Kaldi's transform-vec.

Usage: train_whitening.py [options] <vectors-rspecifier> <utt2spk> <matrix-out>
 e.g.: train_whitening.py --anchors=anchors/spk2utt scp:background.scp train/utt2spk whitening.mat
See also: compute_anchor_vectors.py
"""

from dataclasses import dataclass

import numpy as np

from sv import cli
from sv.io.kaldi.objects import write_matrix
from sv.io.kaldi.tables import read_vectors
from sv.io.origin import origin_of
from sv.io.overwrite import MatrixOut
from sv.io.text import read_table
from sv.models.whitening import train_whitening
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    anchors: str = setting("", "The anchors' spk2utt; a speaker's score on their own anchor is then left out")


def main(vectors_in: str, utt2spk: str, matrix_out: MatrixOut, *, options: Options) -> None:
    speakers = read_table(utt2spk, 2)
    anchors = list(read_table(options.anchors)) if options.anchors else []
    _, vectors = read_vectors(vectors_in, list(speakers), len(anchors) or None)
    own = np.equal.outer(list(speakers.values()), anchors) if anchors else np.zeros(vectors.shape, bool)
    write_matrix(matrix_out, train_whitening(vectors, own), origin=origin_of(vectors_in))


if __name__ == "__main__":
    cli.run(main)
