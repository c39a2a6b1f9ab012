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
from sv.io.lists.datadir import invert
from sv.io.lists.score_shares import write_share
from sv.io.lists.trials import read_trials
from sv.io.text import read_table, write_lines
from sv.settings import setting
from sv.system.loading import StoredSystem
from sv.system.selection import SelectionSettings
from sv.system.tables import TableFolder
from sv.system.trial_scores import write_score_files


@dataclass(frozen=True)
class Options(SelectionSettings, JobSettings):
    scores: str = setting("all", "The scores to write, as for score_trials.py")
    tables: str = setting("", "The folder of the vectors and models, if it is not <exp>")
    job: str = setting("1/1", "Score only this share of each set's tests: 2/4 is the second of four")


def main(system_dir: str, data_dir: str, scores_dir: str, *, options: Options) -> None:
    (system, files), data, out = options.open(system_dir), Path(data_dir), Path(scores_dir)
    is_whole = options.job == "1/1"
    if isinstance(system, StoredSystem) and not (is_whole and options.tables):
        raise InputError(f"{system_dir} is an exported system, which needs --tables and takes no --job")
    folder = TableFolder(Path(options.tables or system_dir), files.description)
    out.mkdir(parents=True, exist_ok=True)
    for enroll, names in invert(read_table(data / "test2enroll", 2)).items():
        with folder.open_scorer(system, *options.select(system), data / enroll) as scorer:
            scorer.report_lost(may_leave_out=options.is_several)
            for name in names:
                trials = read_trials(data / name / "trials")
                with folder.open_tests(system, data / enroll, data / name) as tests:
                    scores = scorer.score(trials, tests, options)
                if is_whole:
                    write_score_files(out / name, trials, scores, is_folder=True)
                else:
                    write_share(out / name, trials, scores, options)
    write_lines(out / "calibrated", sorted(name for name, output in system.outputs.items() if output.calibration))


if __name__ == "__main__":
    cli.run(main)
