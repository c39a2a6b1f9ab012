"""What both launchers promise. The Slurm cases run on a real cluster."""

import os
import re
import signal
from pathlib import Path

import pytest

from tests.helpers import attempt, run
from tests.processes import on_terminal, started, state_of, wait_until
from tests.slurm_cluster import slurm  # noqa: F401


@pytest.fixture(params=["run.py", pytest.param("slurm.py", marks=pytest.mark.slow)])
def launcher(request, tmp_path, monkeypatch):
    if request.param == "slurm.py":
        request.getfixturevalue("slurm")
    folder = tmp_path / "it's 100% a $dir"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return request.param


def output(log):
    return [line for line in Path(log).read_text().splitlines() if not line.startswith("#")]


def test_number_replaces_the_name_everywhere_and_logs_have_kaldis_frame(launcher):
    result = attempt(
        *(launcher, "--mem", "100M", "N=2:3", "--num-threads", "2", "my logs/N/a.N.log"),
        *("echo", "xNyN", "|", "tr", "x", "z", ";", "echo", "job N", ">&2"),
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert sorted(os.listdir("my logs")) == ["2", "3"]
    assert re.fullmatch(
        r"# echo x3y3 \| tr x z ; echo 'job 3' >&2\n# Started at .+\n#\nz3y3\njob 3\n"
        r"# Accounting: time=\d+ threads=2\n# Ended \(code 0\) at .+\n",
        Path("my logs/3/a.3.log").read_text(),
    )


def test_argument_with_white_space_stays_literal_text(launcher):
    words = ["a  b", "$(touch made) `touch made`", 'it\'s "so"', "back\\slash & {x} *", "", "caf\u00e9 %s", "t\tab"]
    run(launcher, "a.log", "printf", "[%s] \n", *words, ">", "out file")
    assert Path("out file").read_text() == "".join(f"[{word}] \n" for word in words)
    assert not Path("made").exists()


def test_failure_early_in_a_pipeline_fails_the_job_and_shows_the_end_of_its_log(launcher):
    job = "seq 100 >&2; [ JOB = 1 ] || exit JOB"
    result = attempt(launcher, "JOB=1:3", "log/a.JOB.log", "bash", "-c", job, "|", "cat")
    lines = result.stderr.splitlines()
    assert result.returncode == 1
    assert lines[-1] == f"{launcher}: 2 / 3 failed (job 2: exit status 2, job 3: exit status 3), log is in log/a.*.log"
    assert "100" in lines
    assert "50" not in lines
    assert "# Ended (code 0)" in Path("log/a.1.log").read_text()


def test_job_that_is_killed_fails_despite_the_log_of_an_earlier_success(launcher):
    Path("a.log").write_text("# Ended (code 0) at noon\n")
    result = attempt(launcher, "a.log", "kill", "-9", "$PPID")
    assert result.returncode == 1
    assert "job failed" in result.stderr


@pytest.mark.parametrize(("pick", "rerun", "status"), [("failed", [2, 3, 5], 0), ("incomplete", [3, 5], 1)])
def test_pick_runs_only_what_is_left(launcher, pick, rerun, status):
    for job, last in {1: "# Ended (code 0) at", 2: "# Ended (code 1) at", 3: "half", 4: "# Ended (code 0) at"}.items():
        Path(f"{job}.log").write_text(f"{last} way\n")
    assert attempt(launcher, "--pick", pick, "JOB=1:5", "JOB.log", "touch", "JOB.ran").returncode == status
    assert sorted(int(path.stem) for path in Path().glob("*.ran")) == rerun


def test_smallest_limit_on_running_jobs_holds(launcher):
    alone = "mkdir lock && sleep 0.3 && rmdir lock && echo alone"
    run(launcher, "--max-jobs-run", "1", "--max-jobs-run=3", "JOB=1:2", "JOB.log", "bash", "-c", alone)
    assert output("1.log") == output("2.log") == ["alone"]


@pytest.mark.parametrize(
    ("number", "send"),
    [
        (signal.SIGINT, os.killpg),
        (signal.SIGTERM, os.kill),
        (signal.SIGHUP, os.kill),
        (signal.SIGKILL, os.killpg),
        (signal.SIGKILL, os.kill),
    ],
)
def test_no_job_outlives_its_launcher(launcher, number, send):
    job = "sleep 300 & echo $! > JOB.tmp; mv JOB.tmp JOB.pid; wait"
    with started(launcher, "--max-jobs-run", "2", "JOB=1:3", "JOB.log", "bash", "-c", job, "|", "cat") as process:
        wait_until(lambda: Path("1.pid").exists() and Path("2.pid").exists())
        pids = [int(Path(f"{job}.pid").read_text()) for job in (1, 2)]
        assert "Z" not in map(state_of, pids)
        send(process.pid, number)
        assert process.wait() in (-number, 128 + number)
        assert process.stderr.read() == b""
    wait_until(lambda: set(map(state_of, pids)) == {"Z"})
    if launcher == "slurm.py":
        wait_until(lambda: not run("squeue", "--noheader"))
    assert not Path("3.pid").exists()


def test_terminal_shows_one_bar_for_finished_jobs_and_progress_lines(launcher):
    job = "[ JOB = 1 ] || { echo 'LOG (x) Progress: 5/10 utterances'; sleep 3; }"
    shown = on_terminal(launcher, "--max-jobs-run", "2", "JOB=1:2", "a.JOB.log", "bash", "-c", job)
    assert re.search(r"\ra\.\*\.log:  75%\|.*\| \d\d:\d\d<\d\d:\d\d, 1 of 2 jobs ended", shown)
    assert "\n" not in shown
