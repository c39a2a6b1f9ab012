#!/usr/bin/env python3
"""Apply Z, T, TZ (T, then Z), ZT or adaptive S-norm to the scores of any system.

Z-norm needs --z-scores and T-norm --t-scores; adaptive S-norm needs both, and TZ and ZT-norm --cohort-scores too. Each
must hold all its pairs. A speaker is never their own impostor: --utt2spk says whose the impostor segments are.

Usage: normalize_scores.py [options] <scores-in> <scores-out>
 e.g.: normalize_scores.py --z-scores=z --t-scores=t --cohort-scores=tz --utt2spk=train/utt2spk raw normalized
See also: score_svms.py, train_calibration.py
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sv import cli
from sv.errors import InputError, examples
from sv.io.lists.score_matrix import ScoreMatrix
from sv.io.lists.scores import read_scores, write_scores
from sv.io.overwrite import MappedScoresOut
from sv.io.text import read_table
from sv.scoring.norm import NormSettings, Scores, normalise
from sv.settings import setting


@dataclass(frozen=True)
class Options(NormSettings):
    z_scores: str = setting("", "Scores of the models on impostor segments")
    t_scores: str = setting("", "Scores of the cohort models on the tests")
    cohort_scores: str = setting("", "Scores of the cohort models on the impostor segments")
    utt2spk: str = setting("", "The speaker of each impostor segment, and of any model not named after its speaker")


def main(scores_in: str, scores_out: MappedScoresOut, *, options: Options) -> None:
    needs = {"z-scores": options.method != "t", "t-scores": options.method != "z"}
    needs |= {"cohort-scores": options.method in ("tz", "zt"), "utt2spk": needs["z-scores"]}
    if absent := [f"--{name}" for name in needs if needs[name] and not options.as_options()[name]]:
        raise InputError(f"--method={options.method} needs {' and '.join(absent)}")
    utt2spk = read_table(options.utt2spk, 2) if options.utt2spk else {}
    trials, values = read_scores(scores_in)

    def speakers(ids: Sequence[str]) -> list[str]:
        return [utt2spk.get(key, key) for key in ids]

    on_impostors = of_cohort = both = Scores(np.empty((0, 0)), [])
    if needs["z-scores"]:
        z = ScoreMatrix.read(options.z_scores)
        if missing := [segment for segment in z.tests if segment not in utt2spk]:
            raise InputError(f"{options.utt2spk} lacks {len(missing)} impostor segments: {examples(missing)}")
        complete = z.complete(trials.models, z.tests, options.z_scores)
        on_impostors = Scores(complete, speakers(trials.models), speakers(z.tests))
    if needs["t-scores"]:
        t = ScoreMatrix.read(options.t_scores)
        of_cohort = Scores(t.complete(t.models, trials.tests, options.t_scores), speakers(t.models))
    if needs["cohort-scores"]:
        complete = ScoreMatrix.read(options.cohort_scores).complete(t.models, z.tests, options.cohort_scores)
        both = Scores(complete, of_cohort.rows, on_impostors.columns)
    scores = Scores(ScoreMatrix.of(trials, values, scores_in).values, speakers(trials.models))
    result = normalise(scores, on_impostors, of_cohort, both, options.method, options.top).values
    write_scores(scores_out, trials, result[trials.model_index, trials.test_index])


if __name__ == "__main__":
    cli.run(main)
