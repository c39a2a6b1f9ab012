import os
import signal
import sys
from pathlib import Path

import pytest

from sv.launch import meter
from sv.launch.batch import parse_batch
from tests.helpers import ROOT, attempt, refusal, run
from tests.processes import started, state_of, wait_until

pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("JOB=0:2 a.JOB true", "expected a range like JOB=1:4"),
        ("JOB=3:2 a.JOB true", "expected a range like JOB=1:4"),
        ("JOB=1: a.JOB true", "expected a range like JOB=1:4"),
        ("JOB=1:999999999 a.JOB true", "at most 100000 jobs"),
        ("JOB=1:2 a.log true", "would share the log"),
        ("JOB=1:2 a.JOB", "expected a log file and a command"),
        ("--mem 1G", "expected a log file and a command"),
        ("--max-jobs-run 0 a.log true", "above 0"),
        ("--pick some a.log true", "--pick must be"),
        ("/dev/null/a.log true", "/dev/null"),
    ],
)
def test_wrong_call_is_refused_before_anything_runs(words, message):
    assert message in refusal("run.py", *words.split())
    assert os.listdir() == []


def test_options_of_other_schedulers_are_accepted():
    batch = parse_batch(["-V", "-pe", "smp", "4", "--gpu", "0", "JOB=3", "-tc", "2", "a.log", "x", "--y", "JOB=1"])
    assert (batch.switches, batch.options) == (["-V", "-pe", "smp", "4"], {"gpu": "0", "max_jobs_run": "2"})
    assert (list(batch.numbers), batch.log_pattern, batch.command) == ([3], "a.log", "x --y JOB=1")


def test_jobs_run_side_by_side():
    meet = "touch JOB.here; until [ -e 1.here -a -e 2.here -a -e 3.here ]; do sleep 0.05; done; echo met"
    run("run.py", "--max-jobs-run", "3", "JOB=1:3", "JOB.log", "bash", "-c", meet, timeout=60)
    assert "\nmet\n" in Path("1.log").read_text()


def test_job_does_not_take_the_callers_input():
    assert run("echo kept | { run.py a.log cat; cat; }") == "kept\n"


def test_job_fails_if_its_log_cannot_be_written():
    assert attempt("run.py", "/dev/full", "true").returncode == 1


def test_interrupted_job_may_clean_up_and_one_that_will_not_stop_is_killed():
    jobs = "if [ JOB = 1 ]; then trap 'sleep 0.3; touch tidied; exit' TERM; else trap '' TERM; fi"
    jobs += "; echo $$ > JOB.tmp; mv JOB.tmp JOB.pid; sleep 300 & wait"
    with started("run.py", "--max-jobs-run", "2", "JOB=1:2", "JOB.log", "bash", "-c", jobs) as process:
        wait_until(lambda: Path("1.pid").exists() and Path("2.pid").exists())
        process.terminate()
        process.wait()
    assert Path("tidied").exists()
    wait_until(lambda: state_of(int(Path("2.pid").read_text())) == "Z")


def test_ctrl_z_suspends_the_jobs_and_fg_resumes_them():
    with started("run.py", "a.log", "bash", "-c", "echo $$ > tmp; mv tmp pid; exec sleep 300") as process:
        wait_until(Path("pid").exists)
        pid = int(Path("pid").read_text())
        process.send_signal(signal.SIGTSTP)
        wait_until(lambda: state_of(pid) == state_of(process.pid) == "T")
        process.send_signal(signal.SIGCONT)
        wait_until(lambda: state_of(pid) == "S")


def test_away_from_a_terminal_progress_is_an_occasional_plain_line(monkeypatch, capsys):
    monkeypatch.setattr(meter.time, "monotonic", iter([0, 10, 60, 61]).__next__)
    Path("a.2.log").write_text("LOG (x) Progress: 1/10 utterances\nLOG (x) Progress: 5/10 utterances\n")
    with meter.meter(parse_batch(["JOB=1:2", "a.JOB.log", "true"]), [1, 2]) as update:
        for _ in range(3):
            update({1})
    monkeypatch.undo()
    assert capsys.readouterr().err == "a.*.log: 75%, 1 of 2 jobs ended, about 20 s left\n"


@pytest.mark.parametrize("launcher", ["run.py", "slurm.py"])
def test_launcher_has_help_and_starts_without_numpy(launcher):
    result = attempt(sys.executable, "-X", "importtime", ROOT / "utils" / launcher, "--help")
    assert result.returncode == 0
    assert f"Usage: {launcher}" in result.stderr
    assert "numpy" not in result.stderr
