#!/usr/bin/env python3
"""Score vectors with SVMs: the signed margin. Without --trials, every model is scored on every vector.

Usage: score_svms.py [options] <svms-rspecifier> <vectors-rspecifier> <scores-out>
 e.g.: score_svms.py --trials=trials ark:svm.ark scp:test.scp scores
See also: train_svms.py, normalize_scores.py, compound_llr.py
"""

from dataclasses import dataclass

from sv import cli
from sv.errors import InputError
from sv.io.kaldi.tables import read_vectors
from sv.io.lists.score_matrix import all_pairs, score_trials
from sv.io.lists.scores import write_scores
from sv.io.lists.trials import read_trials
from sv.io.origin import check_svm_origin
from sv.io.overwrite import ScoresOut
from sv.models.svm import svm_scores
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    trials: str = setting("", "Score only these trials, in their order")


def main(svms_in: str, vectors_in: str, scores_out: ScoresOut, *, options: Options) -> None:
    check_svm_origin(svms_in, vectors_in)
    listed = read_trials(options.trials) if options.trials else None
    models, svms = read_vectors(svms_in, listed.models if listed else None)
    tests, vectors = read_vectors(vectors_in, listed.tests if listed else None)
    if svms.shape[1] != vectors.shape[1] + 1:
        raise InputError(
            f"{svms_in} holds SVMs for dimension {svms.shape[1] - 1}, but {vectors_in} has {vectors.shape[1]}"
        )
    trials = listed or all_pairs(models, tests)
    write_scores(scores_out, trials, score_trials(trials, svms, vectors, svm_scores))


if __name__ == "__main__":
    cli.run(main)
