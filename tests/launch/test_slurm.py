import re
from pathlib import Path

import pytest

from sv.launch import slurm as backend
from sv.launch.batch import parse_batch
from sv.launch.slurm_config import BUILT_IN, submit_command
from tests.helpers import ROOT, refusal, run
from tests.processes import started, wait_until
from tests.slurm_cluster import slurm  # noqa: F401

pytestmark = pytest.mark.usefixtures("here")
on_cluster = pytest.mark.usefixtures("slurm")

SITE = """\ufeff# A site's settings\r
command sbatch --export=PATH\r
option mem=* --mem-per-cpu $0\r
option mem=0   # nothing\r
\r
option queue=slow\t-p other\r
option queue=* -p $0 --comment=$0\r
default queue=slow\r
"""


def configure(text):
    Path("conf").mkdir()
    Path("conf/slurm.conf").write_text(text)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "-p other"),
        ({"mem": "0", "max_jobs_run": "2"}, "-p other"),
        ({"mem": "2G"}, "-p other --mem-per-cpu 2G"),
        ({"queue": "a;b"}, "-p 'a;b' --comment='a;b'"),
    ],
)
def test_config_turns_options_into_those_of_sbatch(options, expected):
    configure(SITE)
    assert submit_command(options).split() == f"sbatch --export=PATH {expected}".split()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("command sbatch\nmem 2G\n", [], "conf/slurm.conf:2: expected"),
        ("option mem=* --mem $0\n", [], "no line like 'command sbatch'"),
        (SITE, ["--gpu", "1"], "no line 'option gpu=* ...' in conf/slurm.conf"),
        (SITE, ["--config", "absent.conf"], "absent.conf: No such file"),
        ("command no-such-sbatch\n", [], "no-such-sbatch: command not found"),
    ],
)
def test_faulty_config_is_named(text, options, message, monkeypatch):
    Path("scancel").symlink_to("/bin/true")  # There is no cluster in this test.
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=":")
    configure(text)
    assert message in refusal("slurm.py", *options, "a.log", "true")


@pytest.mark.parametrize(
    ("options", "command"),
    [
        (["-M", "far"], "sbatch"),
        (["-Mfar"], "sbatch"),
        ([], "sbatch --clusters=far"),
        (["-M", "far"], "sbatch -M near"),
    ],
)
def test_jobs_are_watched_and_cancelled_on_the_cluster_that_they_went_to(options, command, monkeypatch):
    for program in ("sbatch", "squeue", "scancel"):
        Path(program).write_text(f'#!/bin/sh\necho "$@" > {program}.tmp; mv {program}.tmp {program}.words\n')
        Path(program).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=":")
    configure(f"command {command}\n")
    with started("slurm.py", *options, "a.log", "true") as process:
        wait_until(Path("squeue.words").exists)
        process.terminate()
        wait_until(Path("scancel.words").exists)
    assert all("--clusters=far" in Path(f"{name}.words").read_text().split() for name in ("squeue", "scancel"))


def test_manual_shows_the_built_in_config():
    assert BUILT_IN in (ROOT / "docs/cluster.md").read_text()


@pytest.mark.slow
@on_cluster
def test_jobs_are_one_array_with_the_resources_asked_for():
    variables = "$SLURM_ARRAY_JOB_ID,$SLURM_ARRAY_TASK_ID,$SLURM_MEM_PER_NODE,$SLURM_CPUS_PER_TASK,$SLURM_JOB_PARTITION"
    options = ["--mem", "2G", "--num-threads", "2", "-p", "other"]
    run("slurm.py", *options, "task=1:2", "task.log", "echo", variables, ">task.out")
    first, second = (Path(f"{job}.out").read_text().strip().split(",") for job in (1, 2))
    assert first[0].isdigit()
    assert (first[1:], second) == (["1", "2048", "2", "other"], [first[0], "2", "2048", "2", "other"])


@pytest.mark.slow
@on_cluster
def test_worker_with_a_bare_environment_gets_the_tools_from_path_sh():
    configure(SITE)
    Path("path.sh").write_text(f"export PYTHONPATH='{ROOT}'\nlog=elsewhere command=false\n")
    Path("in.ark").write_text("a [ 1 2 ]\n")
    run("slurm.py", "a.log", "copy_feats.py", "ark:in.ark", "ark,t:$SLURM_JOB_PARTITION.ark")
    assert Path("other.ark").read_text() == "a  [ 1 2 ]\n"


@pytest.mark.slow
@on_cluster
def test_tasks_that_slurm_ends_are_reported_whether_running_or_waiting():
    job = "[ task = 1 ] || { echo $SLURM_ARRAY_JOB_ID > tmp; mv tmp id; sleep 300; }"
    with started("slurm.py", "--max-jobs-run", "1", "task=1:3", "a.task.log", "bash", "-c", job) as process:
        wait_until(Path("id").exists)
        array = Path("id").read_text().strip()
        run("scancel", f"{array}_3")
        run("scancel", f"{array}_2")
        assert process.wait(60) == 1
        said = process.stderr.read().decode()
    assert re.search(r"2 / 3 failed \(job 2: Slurm state CANCELLED, job 3: Slurm state CANCELLED\)", said)


@pytest.mark.slow
@on_cluster
def test_refused_submission_gives_slurms_reason():
    assert "Memory specification can not be satisfied" in refusal("slurm.py", "--mem", "900G", "a.log", "true")


@pytest.mark.parametrize(
    ("answers", "outcome"),
    [
        ([None, None, {1: "REQUEUED"}, {1: "PENDING"}, {1: "TIMEOUT"}], "Slurm state TIMEOUT"),
        ([{1: "COMPLETING"}, {1: "OUT_OF_MEMORY"}], "Slurm state OUT_OF_MEMORY"),
        ([{1: "COMPLETED"}, {}], "the workers must share this directory"),
    ],
)
def test_waiting_outlasts_outages_and_requeues_and_trusts_no_missing_log(answers, outcome, monkeypatch):
    replies = iter(answers)
    monkeypatch.setattr(backend, "_states", lambda _: next(replies))
    monkeypatch.setattr(backend, "SECONDS_FOR_LOGS", 0)
    *earlier, last = backend._watch(parse_batch(["a.log", "true"]), [1], ["--name=name"])
    assert earlier == [{}] * (len(answers) - 1)
    assert outcome in last[1]
