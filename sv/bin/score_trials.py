#!/usr/bin/env python3
"""Score a list of trials with a trained system, and get the scores that its recipe would give.

The trials' models are speakers or utterances of <enroll-data-dir>, and their tests are utterances of <test-data-dir>.
The directories need audio or, for a system of the preset `vectors`, its table of vectors.
With several --scores, <scores-out> is a folder that gets a file for each. The trials of an unusable utterance get no
score. The vectors wait in a temporary folder under $TMPDIR; steps/score_trials.sh computes them in parallel jobs.

With --tables, the vectors and models have been computed already, and <system-dir> may be a run's exp.

Usage: score_trials.py [options] <system-dir> <enroll-data-dir> <test-data-dir> <trials> <scores-out>
 e.g.: score_trials.py exp/system data/enroll data/test trials scores
See also: compute_metrics.py, steps/score_trials.sh
"""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from sv import cli
from sv.io.jobs import JobSettings
from sv.io.lists.trials import read_trials
from sv.io.overwrite import ScoresOut
from sv.progress import SkipSettings
from sv.settings import setting
from sv.system import extraction
from sv.system.selection import SelectionSettings
from sv.system.set_scores import SetScorer, write_score_files
from sv.system.system import System, TrainedModels, open_models
from sv.system.tables import Tables


@dataclass(frozen=True)
class Options(SelectionSettings, extraction.SourceSettings, SkipSettings):
    tables: str = setting("", "A run's exp, or a folder from extract_vectors.py, with the tables of these directories")


def score(
    system: TrainedModels, tables: Tables, enroll: Path, test: Path, trials_in: str, out: str, options: Options
) -> None:
    trials = read_trials(trials_in)
    scores = SetScorer(system, tables, options, JobSettings()).score(enroll, test, trials)
    write_score_files(out, trials, scores, options.is_several)


def main(system_dir: str, enroll: str, test: str, trials: str, scores_out: ScoresOut, *, options: Options) -> None:
    if options.tables:
        tables = Tables(Path(options.tables))
        score(open_models(system_dir), tables, Path(enroll), Path(test), trials, scores_out, options)
        return
    system = System(system_dir)
    outputs, baseline = options.select(system)
    with tempfile.TemporaryDirectory(prefix="score_trials.") as folder:
        data, tables = Path(folder, "data"), Tables(Path(folder, "tables"))
        extraction.prepare_sets(system, Path(enroll), Path(test), trials, data, options)
        extraction.extract_vectors(system, outputs.values(), baseline, data, tables, JobSettings())
        extraction.gather_vectors(system, data, tables, 1, options)
        enrolment, tests = data / extraction.ENROLL, data / extraction.TEST
        score(system, tables, enrolment, tests, str(tests / "trials"), scores_out, options)


if __name__ == "__main__":
    cli.run(main)
