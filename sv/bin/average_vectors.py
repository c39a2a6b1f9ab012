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
from sv.errors import InputError
from sv.frontend.framing import blocks
from sv.io.kaldi.tables import open_run_writer, read_vectors
from sv.io.origin import origin_of
from sv.io.overwrite import AveragedArraysOut
from sv.io.text import read_table
from sv.models.cosine import directions, label_means
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    normalize_length: bool = setting(True, "Bring a speaker's vectors to their mean length first, to count alike")


def main(vectors_in: str, utt2spk: str, means_out: AveragedArraysOut, *, options: Options) -> None:
    if not (speakers := read_table(utt2spk, 2)):
        raise InputError(f"{utt2spk}: the table is empty")
    utts, vectors = read_vectors(vectors_in, list(speakers))
    labels = list(speakers.values())
    if options.normalize_length:  # The scale is kept, so that a mean of the original vectors can still centre these.
        lengths = np.concatenate([np.linalg.norm(vectors[run], axis=1, keepdims=True) for run in blocks(len(utts))])
        means = label_means(directions(vectors, utts, vectors_in), labels)
        means *= label_means(lengths, labels)
    else:
        means = label_means(vectors, labels)
    with open_run_writer(means_out, origin=origin_of(vectors_in)) as write:
        write(sorted(set(labels)), means)


if __name__ == "__main__":
    cli.run(main)
