#!/usr/bin/env python3
"""Train a PLDA model on the utterances in <utt2spk>, as Kaldi's ivector-compute-plda does, and in its format.

PLDA suits vectors of one length: give --lda, or vectors that are normalised already.
--smoothing is not that of Kaldi's ivector-copy-plda, which adds a share of the between-speaker covariance to the
within-speaker one. That program takes this model too.

Usage: train_plda.py [options] <vectors-rspecifier> <utt2spk> <plda-out>
 e.g.: train_plda.py --lda=lda.mat scp:ivector.scp utt2spk plda
See also: train_lda.py, adapt_plda.py, score_plda.py
"""

from sv import cli
from sv.io.kaldi.plda_file import InputSettings, write_plda
from sv.io.overwrite import PldaOut
from sv.io.text import read_table
from sv.models.plda import PldaSettings, train_plda


def main(vectors_in: str, utt2spk: str, plda_out: PldaOut, *, settings: PldaSettings, source: InputSettings) -> None:
    speakers = read_table(utt2spk, 2)
    vectors, origin = source.read(vectors_in, list(speakers))
    write_plda(plda_out, train_plda(source.normalised(vectors), list(speakers.values()), settings), origin)


if __name__ == "__main__":
    cli.run(main)
