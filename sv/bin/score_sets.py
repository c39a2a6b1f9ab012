#!/usr/bin/env python3
"""Score the trials of every test set in <data-dir>/test2enroll, from vectors and models that have been computed.

Each score is written to <scores-dir>/<test set>/<score>, and <scores-dir>/calibrated names those that are log
likelihood ratios. With --job, a run's tests are shared among jobs. Each then leaves its scores in binary files,
which steps/score_sets.sh joins.

Usage: score_sets.py [options] <system-dir or exp> <data-dir> <scores-dir-out>
 e.g.: score_sets.py exp data exp/scores
See also: score_trials.py, enroll_models.py
"""

from dataclasses import dataclass
from pathlib import Path

from sv import cli
from sv.errors import InputError
from sv.io.jobs import JobSettings
from sv.io.lists.score_shares import write_share
from sv.io.lists.trials import read_trials
from sv.io.text import read_entries, write_lines
from sv.settings import setting
from sv.system.selection import SelectionSettings
from sv.system.set_scores import SetScorer, write_score_files
from sv.system.system import System, open_models
from sv.system.tables import Tables


@dataclass(frozen=True)
class Options(SelectionSettings, JobSettings):
    scores: str = setting("all", "The scores to write, as for score_trials.py")
    tables: str = setting("", "The folder of the vectors and models, if it is not <exp>")
    job: str = setting("1/1", "Score only this share of each set's tests: 2/4 is the second of four")


def main(system_dir: str, data_dir: str, scores_dir: str, *, options: Options) -> None:
    system, data, out, is_whole = open_models(system_dir), Path(data_dir), Path(scores_dir), options.job == "1/1"
    if isinstance(system, System) and not (is_whole and options.tables):
        raise InputError(f"{system_dir} is an exported system, which needs --tables and takes no --job")
    scorer = SetScorer(system, Tables(Path(options.tables or system_dir)), options, options)
    out.mkdir(parents=True, exist_ok=True)
    for _, name, enroll in read_entries(data / "test2enroll", 2):
        trials = read_trials(data / name / "trials")
        scores = scorer.score(data / enroll, data / name, trials)
        if is_whole:
            write_score_files(out / name, trials, scores, is_folder=True)
        else:
            write_share(out / name, trials, scores, options)
    write_lines(out / "calibrated", sorted(name for name, output in system.outputs.items() if output.calibration))


if __name__ == "__main__":
    cli.run(main)
