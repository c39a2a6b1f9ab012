import numpy as np
import pytest

from sv.errors import InputError
from sv.io.jobs import JobSettings
from sv.io.lists.score_shares import read_shares, trials_of_job, write_share
from sv.io.lists.trials import read_trials
from sv.io.text import write_lines

PAIRS = [f"m{model} t{test}" for model, test in np.random.default_rng(0).permutation([*np.ndindex(4, 5)])[:17]]
SCORES = {"svm": np.arange(17, dtype="f"), "anti": np.r_[np.nan, np.arange(16)].astype("f")}


def trials_of(folder, pairs):
    write_lines(folder / "trials", pairs)
    return read_trials(folder / "trials")


def write(folder, trials, job, scores=SCORES):
    jobs = JobSettings(job)
    own = {name: np.where(trials_of_job(trials, jobs), values, -99) for name, values in scores.items()}
    write_share(folder / "test", trials, own, jobs)


@pytest.mark.parametrize("count", [1, 3, 8])
def test_shares_join_in_the_order_of_the_trials_even_with_more_jobs_than_tests(tmp_path, count):
    trials = trials_of(tmp_path, PAIRS)
    for job in range(1, count + 1):
        write(tmp_path, trials, f"{job}/{count}")
    np.testing.assert_equal(read_shares(tmp_path / "test", trials, count), SCORES)


@pytest.mark.parametrize(("pairs", "scores"), [(PAIRS[::-1], SCORES), (PAIRS, {"svm": SCORES["svm"]})])
def test_a_share_of_another_list_or_of_other_scores_is_refused(tmp_path, pairs, scores):
    trials = trials_of(tmp_path, PAIRS)
    write(tmp_path, trials, "1/2")
    write(tmp_path, trials_of(tmp_path, pairs), "2/2", scores)
    with pytest.raises(InputError, match=r"2of2\.npz has other trials or scores"):
        read_shares(tmp_path / "test", trials, 2)
