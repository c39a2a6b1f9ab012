#!/usr/bin/env python3
"""Score trials among some training speakers, with a stream that is fitted again without them.

The projection, the back end and the cohorts leave out the listed <speakers>, so these normalised scores behave like
those of strangers, and can train a calibration. A second output gets the scores of the anti-models.

Usage: score_fold.py [options] <exp> <stream> <speakers> <enroll-utt2spk> <trials> <scores-out> [<anti-scores-out>]
 e.g.: score_fold.py exp svm fold1/held_out fold1/utt2spk fold1/trials fold1/svm fold1/anti
See also: train_calibration.py, train_backend.py
"""

from sv import cli
from sv.errors import InputError, examples
from sv.io.lists.score_matrix import ScoreMatrix
from sv.io.lists.scores import write_scores
from sv.io.lists.trials import read_trials
from sv.io.overwrite import ScoresOut
from sv.io.text import read_lines, read_table
from sv.system.backends.base import Labelled
from sv.system.selection import PartSettings


def main(
    exp: str,
    name: str,
    held_out: str,
    utt2spk: str,
    trials_in: str,
    scores_out: ScoresOut,
    anti_out: ScoresOut = "",
    *,
    part: PartSettings,
) -> None:
    stream, enrolment, trials = part.stream(exp, name), read_table(utt2spk, 2), read_trials(trials_in)
    speakers, models = {speaker for _, speaker in read_lines(held_out)}, sorted(set(enrolment.values()))
    if seen := [model for model in models if model not in speakers]:
        raise InputError(f"{utt2spk} enrols speakers that {held_out} does not hold out: {examples(seen)}")
    scorer, vectors = stream.fit_without(speakers), stream.training.vectors
    labelled = Labelled.of_utterances(vectors(list(enrolment)), enrolment)
    kinds = scorer.enroll_and_score(labelled, vectors(trials.tests), anti=bool(anti_out))
    for out, scores in zip((scores_out, anti_out), kinds, strict=False):
        write_scores(out, trials, ScoreMatrix(models, trials.tests, scores).pick(trials))


if __name__ == "__main__":
    cli.run(main)
