#!/usr/bin/env python3
"""Score this job's share of the calibration folds of a part, into <part>/calibration/fold<n>/.

Usage: score_folds.py [options] <part>
"""

from dataclasses import dataclass
from pathlib import Path

from sv import cli
from sv.io.jobs import JobSettings
from sv.io.score_matrix import ScoreMatrix
from sv.io.scores import write_scores
from sv.io.trials import write_trials
from sv.models.nap import NapSettings
from sv.models.svm import SvmSettings
from sv.progress import progress
from sv.recipe.folds import make_folds, score_fold
from sv.recipe.layout import Part
from sv.scoring.norm import NormSettings
from sv.settings import setting


@dataclass(frozen=True)
class Options(JobSettings):
    num_folds: int = setting(4, "Folds of the background speakers", minimum=2, maximum=100)


def main(part_dir: str, *, options: Options, nap: NapSettings, svm: SvmSettings, norm: NormSettings) -> None:
    part = Part(Path(part_dir))
    share = options.share(list(enumerate(make_folds(part, options.num_folds), 1)))
    for number, fold in progress(share, "folds", len(share)):
        folder = part.folder / "calibration" / f"fold{number}"
        folder.mkdir(parents=True, exist_ok=True)
        trials, models = fold.trials(), sorted(set(fold.enrolment.values()))
        write_trials(folder / "trials", trials)
        for index, stream in enumerate(part.streams):
            for kind, values in score_fold(part, stream, fold, nap, svm, norm.method).items():
                write_scores(
                    folder / f"{kind}.{index}", trials, ScoreMatrix(models, list(fold.tests), values).pick(trials)
                )


if __name__ == "__main__":
    cli.run(main)
