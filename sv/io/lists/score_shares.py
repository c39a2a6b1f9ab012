"""One job's share of the scores of a trial list. Shares are binary, so that joining them costs little."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError
from sv.io.jobs import JobSettings
from sv.io.lists.trials import Trials
from sv.io.streams import open_output


def trials_of_job(trials: Trials, jobs: JobSettings) -> BoolArray:
    """A job takes all the trials of some tests, as a compound score needs every model's score on its test."""
    is_own = np.zeros(len(trials.tests), bool)
    is_own[jobs.share(range(len(trials.tests)))] = True
    return is_own[trials.test_index]


def _digest(trials: Trials) -> str:
    state = hashlib.sha256(repr([trials.models, trials.tests]).encode())
    for index in trials.model_index, trials.test_index:
        state.update(np.ascontiguousarray(index, "<i4").data)
    return state.hexdigest()


def share_file(stem: Path, jobs: JobSettings) -> Path:
    return stem.with_name(f"{stem.name}.{jobs.job.replace('/', 'of')}.npz")


def write_share(stem: Path, trials: Trials, scores: Mapping[str, FloatArray], jobs: JobSettings) -> None:
    """Write the job's part of some arrays that have an element for every trial."""
    is_own = trials_of_job(trials, jobs)
    with open_output(share_file(stem, jobs)) as stream:
        np.savez(stream, trials=_digest(trials), names=list(scores), scores=[s[is_own] for s in scores.values()])


def read_shares(stem: Path, trials: Trials, count: int) -> dict[str, FloatArray]:
    """By the name of each score, its value for every trial, from the shares of so many jobs."""
    scores: dict[str, FloatArray] = {}
    digest = _digest(trials)
    for jobs in (JobSettings(f"{job}/{count}") for job in range(1, count + 1)):
        with np.load(share_file(stem, jobs)) as share:
            names, is_own = share["names"].tolist(), trials_of_job(trials, jobs)
            scores = scores or {name: np.empty(len(trials), np.float32) for name in names}
            if share["trials"] != digest or names != list(scores):
                raise InputError(f"{share_file(stem, jobs)} has other trials or scores; run all the jobs again")
            for name, values in zip(names, share["scores"], strict=True):
                scores[name][is_own] = values
    return scores
