#!/usr/bin/env python3
"""Score trials among some training speakers, with a stream that is fitted again without them.

The projection, the back end and the cohorts leave out the listed <speakers>, so these normalised scores behave like
those of strangers, and can train a calibration. A second output gets the scores of the anti-models.

Usage: score_fold.py [options] <exp> <stream> <speakers> <enroll-utt2spk> <trials> <scores-out> [<anti-scores-out>]
 e.g.: score_fold.py exp svm fold1/held_out fold1/utt2spk fold1/trials fold1/svm fold1/anti
See also: score_folds.py, train_calibration.py, train_backend.py
"""

from sv import cli
from sv.io.lists.scores import write_scores
from sv.io.overwrite import ScoresOut
from sv.system.fold_scores import FoldLists, fit_without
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
    stream, fold = part.stream(exp, name), FoldLists.read(held_out, utt2spk, trials_in)
    scorer = fit_without(stream.backend(only=()), stream.options, fold.speakers)
    kinds = fold.scores(scorer, stream.training.vectors, anti=bool(anti_out))
    for out, scores in zip((scores_out, anti_out), kinds, strict=False):
        write_scores(out, fold.trials, scores)


if __name__ == "__main__":
    cli.run(main)
