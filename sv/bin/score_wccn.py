#!/usr/bin/env python3
"""Enrol each speaker of <enroll-utt2spk>, and score vectors on them by the cosine after WCCN.

A speaker is the mean direction of their vectors. If they have noisy copies, named as make_copies.py names them, those
give a second direction, and the higher cosine counts. Without --trials, every speaker is scored on every vector.

Usage: score_wccn.py [options] <wccn> <enroll-rspecifier> <enroll-utt2spk> <vectors-rspecifier> <scores-out>
 e.g.: score_wccn.py --trials=trials wccn.mat scp:enroll.scp enroll/utt2spk scp:test.scp scores
See also: train_wccn.py, normalize_scores.py
"""

from dataclasses import dataclass

import numpy as np

from sv import cli
from sv.errors import InputError, examples
from sv.frontend.augment import are_copies
from sv.io.kaldi.objects import read_matrix
from sv.io.kaldi.tables import read_vectors
from sv.io.lists.score_matrix import all_pairs, score_trials
from sv.io.lists.scores import write_scores
from sv.io.lists.trials import read_trials
from sv.io.origin import vector_origin
from sv.io.overwrite import ScoresOut
from sv.io.text import read_table
from sv.models.wccn import Wccn
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    trials: str = setting("", "Score only these trials, in their order")


def read_wccn(name: str) -> Wccn:
    matrix = read_matrix(name).astype(np.float32)
    products = matrix[1:] @ matrix[1:].T
    if len(matrix) < 2 or not np.allclose(products, np.diag(products.diagonal().clip(max=1)), atol=1e-3):
        raise InputError(f"{name} is not a WCCN matrix; train_wccn.py makes one")
    if np.allclose(products.diagonal(), 1, atol=1e-5):
        raise InputError(f"{name} is a NAP matrix, and not a WCCN matrix; train_wccn.py makes one")
    return Wccn(matrix[0], matrix[1:])


def main(
    wccn_in: str, enroll_in: str, enroll_utt2spk: str, vectors_in: str, scores_out: ScoresOut, *, options: Options
) -> None:
    vector_origin(wccn_in, enroll_in, vectors_in)
    wccn, speakers = read_wccn(wccn_in), read_table(enroll_utt2spk, 2)
    listed = read_trials(options.trials) if options.trials else None
    rows = {speaker: row for row, speaker in enumerate(sorted(set(speakers.values())))}
    if listed and (missing := set(listed.models) - rows.keys()):
        raise InputError(f"{enroll_utt2spk} lacks {len(missing)} of the trials' models: {examples(sorted(missing))}")
    _, enrolment = read_vectors(enroll_in, list(speakers), len(wccn.mean))
    models = wccn.enroll(enrolment, list(speakers.values()), np.array(are_copies(speakers)))
    tests, vectors = read_vectors(vectors_in, listed.tests if listed else None, len(wccn.mean))
    trials = listed or all_pairs(list(rows), tests)
    models = models[[rows[model] for model in trials.models]]
    write_scores(scores_out, trials, score_trials(trials, models, vectors, wccn.score))


if __name__ == "__main__":
    cli.run(main)
