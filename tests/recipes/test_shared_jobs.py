"""Stages 6 and 7 in several jobs, on synthetic vectors. The enrolment is long enough to make two runs of the kernel."""

import os
import shutil

import numpy as np
import pytest

from sv.io.kaldi.tables import open_writer
from sv.io.text import write_lines, write_table
from sv.models.kernel import RUN_VECTORS
from tests.helpers import refusal, run
from tests.recipes.small import RUN, all_scores, assert_same_scores
from tests.slurm_cluster import slurm  # noqa: F401

pytestmark = pytest.mark.slow
DIM = 64
SETS = {"train": (range(250), 4), "enroll": (range(250, 350), 5 + RUN_VECTORS // 100), "test": (range(300, 400), 1)}
ENROL = "exp", "vectors_svm", "scp:exp/vectors/enroll.scp", "exp/sets/enroll/utt2spk"


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """A run in single jobs."""
    folder, random = tmp_path_factory.mktemp("jobs"), np.random.default_rng(0)
    voices = random.normal(size=(400, DIM))
    for name, (speakers, count) in SETS.items():
        (folder / name).mkdir()
        utt2spk = {f"s{speaker:03}-{name}{n:02}": f"s{speaker:03}" for speaker in speakers for n in range(count)}
        write_table(folder / name / "utt2spk", utt2spk)
        with open_writer(f"ark,scp:{folder / name}/xvector.ark,{folder / name}/xvector.scp") as write:
            for utt in utt2spk:
                write(utt, np.float32(voices[int(utt[1:4])] + 1.5 * random.normal(size=DIM)))
    pairs = [(model, test) for model in SETS["enroll"][0] for test in SETS["test"][0]]
    lines = (f"s{m} s{t}-test00 {'non' * int(m != t)}target" for m, t in random.permutation(pairs)[:3000])
    write_lines(folder / "trials", lines)
    options = "--preset=vectors --norm=tz --num-folds=2 --nj=1 --work=work --stop-stage=7"
    run(RUN, *(f"--{name}={name}" for name in (*SETS, "trials")), *options.split(), cwd=folder)
    return folder / "work"


@pytest.mark.usefixtures("slurm")
def test_jobs_on_slurm_give_the_scores_of_one_job(work):
    expected, jobs = all_scores(work), ["--nj=3", "--cmd=slurm.py"]
    assert "test/fusion_compound" in expected and not list(work.glob("exp/**/log/*.2.log"))
    shutil.rmtree(work / "exp/scores")
    backend = "exp/cosine_svm"
    run("steps/enroll.sh", *jobs, "--job-seconds=0", *ENROL[:2], "exp/sets", "exp/vectors", backend, cwd=work)
    run("steps/calibrate.sh", *jobs, "exp", "exp/calibration", cwd=work)
    run("steps/score_sets.sh", *jobs, "--job-seconds=0", "data", "exp", cwd=work)
    assert_same_scores(all_scores(work), expected)
    for log in (
        f"{backend}/log/enroll.kernel.3",
        f"{backend}/log/enroll.3",
        "exp/calibration/log/score.2",
        "exp/log/score.3",
    ):
        assert (work / f"{log}.log").exists()
    assert not (work / backend / "kernel").exists() and not list(work.glob("exp/scores/*.npz"))


def test_a_share_of_anti_models_needs_a_whole_kernel_of_the_same_vectors(work, tmp_path):
    def enrol(*options):
        outputs = f"ark:{tmp_path}/svm.ark", f"ark:{tmp_path}/anti.ark"
        return refusal("enroll_models.py", "--job=1/2", *options, *ENROL, *outputs, cwd=work)

    assert "needs the --kernel" in enrol()
    run("compute_kernel.py", "--job=1/2", *ENROL, tmp_path, cwd=work)
    assert "0-2.npy is missing; every job" in enrol(f"--kernel={tmp_path}")
    run("compute_kernel.py", "--job=2/2", *ENROL, tmp_path, cwd=work)
    shutil.copy(tmp_path / "1-1.npy", tmp_path / "2-2.npy")
    assert "2-2.npy was made from other vectors" in enrol(f"--kernel={tmp_path}")
    os.truncate(tmp_path / "2-2.npy", 1000)
    assert "2-2.npy is damaged" in enrol(f"--kernel={tmp_path}")
    assert not (tmp_path / "svm.ark").exists()


@pytest.mark.parametrize(("seconds", "jobs"), [(20, 1), (10, 2), (1, 8), (0, 8)])
def test_a_step_starts_as_many_jobs_as_have_enough_work(work, tmp_path, seconds, jobs):
    (launcher := tmp_path / "launcher").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/words; exit 1\n')
    launcher.chmod(0o755)
    options = f"--nj 8 --job-seconds {seconds} --cmd {launcher}"
    run(f"! steps/enroll.sh {options} exp vectors_svm exp/sets exp/vectors {tmp_path}/models", cwd=work)
    assert f"JOB=1:{jobs}" in (tmp_path / "words").read_text().split()
