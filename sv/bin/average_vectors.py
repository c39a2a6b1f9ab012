#!/usr/bin/env python3
"""Average the vectors of each speaker's utterances, for enrolment or for a cohort.

With --normalize-length=false it gives what Kaldi's ivector-mean does.

Usage: average_vectors.py [options] <vectors-rspecifier> <utt2spk> <means-wspecifier>
 e.g.: average_vectors.py scp:data/enroll/xvector.scp data/enroll/utt2spk ark:speakers.ark
See also: score_cosine.py, extract_embeddings.py
"""

from dataclasses import dataclass

import numpy as np

from sv import cli
from sv.errors import nonempty
from sv.io.kaldi.tables import open_writer, read_vectors
from sv.io.origin import origin_of
from sv.io.overwrite import AveragedArraysOut
from sv.io.text import read_table
from sv.models.cosine import directions, label_means
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    normalize_length: bool = setting(True, "Bring a speaker's vectors to their mean length first, to count alike")


def main(vectors_in: str, utt2spk: str, means_out: AveragedArraysOut, *, options: Options) -> None:
    speakers = dict(nonempty(read_table(utt2spk, 2).items(), utt2spk))
    utts, vectors = read_vectors(vectors_in, list(speakers))
    labels = list(speakers.values())
    means = label_means(directions(vectors, utts, vectors_in) if options.normalize_length else vectors, labels)
    if options.normalize_length:  # The scale is kept, so that a mean of the original vectors can still centre these.
        means *= label_means(np.linalg.norm(vectors, axis=1, keepdims=True), labels)
    with open_writer(means_out, origin=origin_of(vectors_in)) as write:
        for speaker, mean in zip(sorted(set(speakers.values())), means, strict=True):
            write(speaker, mean)


if __name__ == "__main__":
    cli.run(main)
