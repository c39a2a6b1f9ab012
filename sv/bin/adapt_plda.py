#!/usr/bin/env python3
"""Adapt a PLDA model to unlabelled vectors from another domain, as Kaldi's ivector-adapt-plda does.

Usage: adapt_plda.py [options] <plda-in> <vectors-rspecifier> <plda-out>
 e.g.: adapt_plda.py --lda=lda.mat plda scp:calls.scp plda_adapted
See also: train_plda.py, score_plda.py, adapt_system.py
"""

from sv import cli
from sv.io.kaldi.plda_file import InputSettings, read_plda, write_plda
from sv.io.origin import agree, origin_of
from sv.io.overwrite import PldaOut
from sv.models.plda import AdaptationSettings, adapt_plda


def main(
    plda_in: str, vectors_in: str, plda_out: PldaOut, *, settings: AdaptationSettings, source: InputSettings
) -> None:
    plda = read_plda(plda_in)
    vectors, origin = source.read(vectors_in, dim=len(plda.mean))
    origin = agree((plda_in, origin_of(plda_in)), (vectors_in, origin))
    if source.lda:  # Adaptation follows a shift of any size, but not once the lengths have been normalised.
        source.check_fit(plda, plda_in, vectors)
    write_plda(plda_out, adapt_plda(plda, source.normalised(vectors), settings), origin)


if __name__ == "__main__":
    cli.run(main)
