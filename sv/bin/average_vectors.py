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
from sv.io.kaldi.tables import joined_runs, open_run_writer, read_vector_runs
from sv.io.origin import origin_of
from sv.io.overwrite import AveragedArraysOut
from sv.io.text import read_table
from sv.models.cosine import nonzero_lengths
from sv.models.label_sums import LabelSums
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    normalize_length: bool = setting(True, "Bring a speaker's vectors to their mean length first, to count alike")


def main(vectors_in: str, utt2spk: str, means_out: AveragedArraysOut, *, options: Options) -> None:
    if not (speakers := read_table(utt2spk, 2)):
        raise InputError(f"{utt2spk}: the table is empty")
    dim, runs = read_vector_runs(vectors_in, speakers)
    sums, length_sums = LabelSums(speakers.values(), dim), LabelSums(speakers.values(), 1)
    for utts, vectors in joined_runs(runs, 200):
        rows = sums.rows_of([speakers[utt] for utt in utts])
        lengths = nonzero_lengths(vectors, utts, vectors_in) if options.normalize_length else np.ones((len(utts), 1))
        vectors /= lengths.astype(np.float32)
        sums.add(vectors, rows)
        length_sums.add(lengths, rows)
    means = sums.means() * length_sums.means()  # The scale is kept, so that a mean of the originals can centre these.
    with open_run_writer(means_out, origin=origin_of(vectors_in)) as write:
        write(list(sums.rows), means.astype(np.float32))


if __name__ == "__main__":
    cli.run(main)
