#!/usr/bin/env python3
"""Score the calibration folds with every fitted stream, each fold as score_fold.py would.

<calibration-dir>/fold<n> holds a fold's held_out, utt2spk and trials. Its scores go to <scores-dir>/<score>.<n>.
For train_calibrations.py, join each score's files into one, and the folds' trials likewise.

Usage: score_folds.py [options] <exp> <calibration-dir> <scores-dir-out>
 e.g.: score_folds.py --job=1/4 exp exp/calibration exp/calibration/scores
See also: score_fold.py, train_calibrations.py
"""

from dataclasses import dataclass
from pathlib import Path

from sv import cli
from sv.io.jobs import JobSettings
from sv.io.lists.scores import write_scores
from sv.progress import progress
from sv.settings import setting
from sv.system.backends import BACKENDS
from sv.system.fold_scores import FoldLists, fit_without, fold_folders, with_background_in_memory
from sv.system.outputs import model_kinds
from sv.system.selection import PartSettings


@dataclass(frozen=True)
class Options(PartSettings, JobSettings):
    job: str = setting("1/1", "Score only this share of the folds: 2/4 is the second of four")


def main(exp: str, calibration_dir: str, scores_dir: str, *, options: Options) -> None:
    folds = {
        number: FoldLists.read(folder / "held_out", folder / "utt2spk", folder / "trials")
        for number, folder in options.share(list(enumerate(fold_folders(calibration_dir), 1)))
    }
    streams = [stream for stream in options.streams(exp).values() if BACKENDS[stream.description.backend].is_fitted]
    Path(scores_dir).mkdir(parents=True, exist_ok=True)
    for stream in progress(streams, "streams", len(streams)):
        backend = stream.backend(only=())
        backend.training = with_background_in_memory(backend.training)
        for number, fold in folds.items():
            kinds = fold.scores(
                fit_without(backend, stream.options, fold.speakers), backend.training.vectors, anti=True
            )
            for kind, scores in zip(model_kinds(stream.description), kinds, strict=True):
                write_scores(Path(scores_dir, f"{kind}.{number}"), fold.trials, scores)


if __name__ == "__main__":
    cli.run(main)
