#!/usr/bin/env python3
"""Turn simple log likelihood ratios into compound ones, whose alternative includes the other enrolled speakers.

Every test needs a score from every model, or with --spk2gender from every model of a gender that it is tried with.
The scores should be calibrated first; on others, this is the paper's uncalibrated form.

Usage: compound_llr.py [options] <scores-in> <scores-out>
 e.g.: compound_llr.py --p-known=0.5 --spk2gender=enroll/spk2gender llrs compound
See also: apply_calibration.py, score_svms.py
"""

from dataclasses import dataclass

import numpy as np

from sv import cli
from sv.errors import InputError, examples
from sv.io.lists.datadir import read_genders
from sv.io.lists.score_matrix import ScoreMatrix
from sv.io.lists.scores import read_scores, write_scores
from sv.io.overwrite import MappedScoresOut
from sv.scoring.compound import CompoundSettings, compound_llr
from sv.settings import setting


@dataclass(frozen=True)
class Options(CompoundSettings):
    spk2gender: str = setting("", "The models' genders; a model then competes only within its own")


def main(scores_in: str, scores_out: MappedScoresOut, *, options: Options) -> None:
    trials, scores = read_scores(scores_in)
    genders = read_genders(options.spk2gender) if options.spk2gender else dict.fromkeys(trials.models, "")
    if missing := [model for model in trials.models if model not in genders]:
        raise InputError(f"{options.spk2gender} lacks {len(missing)} models: {examples(missing)}")
    tried = {genders[model] for model in trials.models}
    if absent := sorted({model for model in genders if genders[model] in tried} - set(trials.models)):
        cli.log.warning(
            "%d models of %s have no scores, so do not compete: %s", len(absent), options.spk2gender, examples(absent)
        )
    gender_of_trial = np.array([genders[model] for model in trials.models])[trials.model_index]
    for gender in set(genders.values()):
        if (own := gender_of_trial == gender).any():
            part = trials.select(own)
            llrs = ScoreMatrix.of(part, scores[own], scores_in).complete(part.models, part.tests, scores_in)
            scores[own] = compound_llr(llrs, options)[part.model_index, part.test_index]
    write_scores(scores_out, trials, scores)


if __name__ == "__main__":
    cli.run(main)
