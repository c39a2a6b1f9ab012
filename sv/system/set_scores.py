"""The score files of a trial list: which of the scores that are asked for can be given, and writing those."""

import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.jobs import JobSettings
from sv.io.lists.score_matrix import write_scored
from sv.io.lists.trials import Trials
from sv.system import extraction
from sv.system.baseline import BASELINE
from sv.system.selection import SelectionSettings
from sv.system.system import System, TrainedModels
from sv.system.tables import Tables
from sv.system.trial_scores import Moments, possible_outputs, score_trials

log = logging.getLogger(__name__)


class SetScorer:
    """Scores trial lists from a folder of tables. An exported system enrols the models first; a run has done so."""

    def __init__(self, system: TrainedModels, tables: Tables, selection: SelectionSettings, jobs: JobSettings) -> None:
        self._system, self._tables, self._selection, self._jobs = system, tables, selection, jobs
        self._moments: Moments = {}

    def score(self, enroll: Path, test: Path, trials: Trials) -> dict[str, FloatArray]:
        """By the name of each score, its value for every trial, or NaN."""
        system, tables = self._system, self._tables
        wanted, baseline = self._selection.select(system)
        if isinstance(system, System):
            extraction.enroll_all(system, wanted, enroll, tables)
            self._moments.clear()
        outputs = possible_outputs(system, wanted, tables, enroll)
        if lost := ", ".join(name for name in wanted if name not in outputs):
            reason = "anti-model and compound scores need models that are speakers, and not too many enrolment vectors"
            if not (self._selection.is_several and outputs):
                raise InputError(f"cannot give {lost}: {reason}")
            log.warning("Leaving out %s: %s", lost, reason)
        if baseline and not any(tables.scp(p, BASELINE, extraction.UTTERANCES).exists() for p in system.parts.values()):
            reason = f"{tables.folder} has no frames for it, which extract_vectors.py writes"
            if not outputs:
                raise InputError(f"cannot give {BASELINE}: {reason}")
            log.warning("Leaving out %s: %s", BASELINE, reason)
            baseline = False
        scores: dict[str, FloatArray] = {}
        if outputs:
            scores = score_trials(system, outputs, tables, enroll, test, trials, self._jobs, self._moments)
        if baseline and isinstance(system, System):
            scores[BASELINE] = extraction.score_baseline(system, enroll, tables, trials)
        return scores


def write_score_files(out: Path | str, trials: Trials, scores: Mapping[str, FloatArray], is_folder: bool) -> None:
    """Write a file for each score into a folder, or else the only score to `out`."""
    if is_folder:
        Path(out).mkdir(parents=True, exist_ok=True)
    for name, values in scores.items():
        write_scored(Path(out, name) if is_folder else out, trials, values)
    unscored = int(np.isnan(next(iter(scores.values()))).sum())
    log.info("Scored %d trials; %d more have an unusable model or test", len(trials) - unscored, unscored)
