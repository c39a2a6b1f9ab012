#!/usr/bin/env python3
"""Score a list of trials with a trained system, and get the scores that its recipe would give.

The trials' models are speakers or utterances of <enroll-data-dir>, and their tests are utterances of <test-data-dir>.
The directories need audio or, for a system of the preset `vectors`, its table of vectors.
With several --scores, <scores-out> is a folder that gets a file for each. The trials of an unusable utterance get no
score. Many vectors wait in a temporary file under $TMPDIR; steps/score_trials.sh computes them in parallel jobs.
Each utterance is taken for one voice. For tests that hold several, such as summed calls, give --best-voice.

With --tables, the vectors and models have been computed already, and <system-dir> may be a run's exp.

Usage: score_trials.py [options] <system-dir> <enroll-data-dir> <test-data-dir> <trials> <scores-out>
 e.g.: score_trials.py exp/system data/enroll data/test trials scores
See also: compute_metrics.py, steps/score_trials.sh
"""

from dataclasses import dataclass
from pathlib import Path

from sv import cli
from sv.daily.lists import ListSettings, score_trials
from sv.errors import InputError
from sv.io.lists.trials import read_trials
from sv.io.overwrite import ScoresOut
from sv.settings import setting
from sv.system.loading import StoredSystem
from sv.system.tables import TableFolder
from sv.system.trial_scores import write_score_files


@dataclass(frozen=True)
class Options(ListSettings):
    tables: str = setting("", "A run's exp, or a folder from extract_vectors.py, with the tables of these directories")


def main(system_dir: str, enroll: str, test: str, trials_in: str, scores_out: ScoresOut, *, options: Options) -> None:
    if options.tables and options.best_voice:
        raise InputError("--tables has one vector for each test, so --best-voice cannot go with it")
    if options.tables:
        (system, files), trials = options.open(system_dir), read_trials(trials_in)
        folder = TableFolder(Path(options.tables), files.description)
        with (
            folder.open_tests(system, Path(enroll), Path(test)) as tests,
            folder.open_scorer(system, *options.select(system), Path(enroll)) as scorer,
        ):
            scorer.report_lost(may_leave_out=options.is_several)
            scores = scorer.score(trials, tests)
    else:
        trials, scores = score_trials(StoredSystem(system_dir), Path(enroll), Path(test), trials_in, options)
    write_score_files(scores_out, trials, scores, options.is_several)


if __name__ == "__main__":
    cli.run(main)
