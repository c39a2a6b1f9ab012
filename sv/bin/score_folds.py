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
from sv.system.fold_scores import FoldLists, background_in_memory, fold_folders
from sv.system.selection import PartSettings
from sv.system.system import open_models


@dataclass(frozen=True)
class Options(PartSettings, JobSettings):
    job: str = setting("1/1", "Score only this share of the folds: 2/4 is the second of four")


def main(exp: str, calibration_dir: str, scores_dir: str, *, options: Options) -> None:
    folds = {
        number: FoldLists.read(folder / "held_out", folder / "utt2spk", folder / "trials")
        for number, folder in options.share(list(enumerate(fold_folders(calibration_dir), 1)))
    }
    streams = open_models(exp).part(options.gender).fitted
    Path(scores_dir).mkdir(parents=True, exist_ok=True)
    for stream in progress(streams, "streams", len(streams)):
        with background_in_memory(stream):
            for number, fold in folds.items():
                for kind, scores in zip(stream.kinds, fold.scores(stream, anti=True), strict=True):
                    write_scores(Path(scores_dir, f"{kind}.{number}"), fold.trials, scores)


if __name__ == "__main__":
    cli.run(main)
