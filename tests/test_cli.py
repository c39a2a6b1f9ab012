"""How every tool behaves as a process, shown with copy_feats.py."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, attempt, refusal, run
from tests.processes import started, wait_until

pytestmark = pytest.mark.usefixtures("here")

HEAVY = {"av", "matplotlib", "numba", "scipy", "sklearn", "soundfile", "tqdm"}


@pytest.fixture(autouse=True)
def archive(here):
    Path("in.ark").write_text("".join(f"u{number}  [ {'1 ' * 1000}]\n" for number in range(100)))


@pytest.mark.parametrize("tool", sorted((ROOT / "sv/bin").glob("[!_]*.py")), ids=lambda path: path.name)
def test_help_works_names_the_tool_and_imports_nothing_heavy(tool):
    result = attempt(tool, "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert (result.returncode, result.stdout) == (0, ""), result.stderr[-1000:]
    assert f"Usage: {tool.name} " in result.stderr
    imported = set(re.findall(r"^import time:.*\| +(\w+)", result.stderr, re.MULTILINE))
    assert "sv" in imported
    assert not imported & HEAVY


def test_data_goes_to_stdout_and_the_command_line_and_log_to_stderr():
    result = attempt("copy_feats.py", "ark:cat in.ark |", "ark,t:-")
    assert result.stdout == Path("in.ark").read_text()
    assert re.fullmatch(
        r"copy_feats.py 'ark:cat in.ark \|' ark,t:-\n"
        r"LOG \(copy_feats.py\[[\d.]+\]:main\(\):copy_feats.py:\d+\) Copied 100 entries\n",
        result.stderr,
    )
    assert attempt("copy_feats.py", "--print-args=false", "--verbose=-1", "ark:in.ark", "ark:out").stderr == ""


def test_exit_statuses_are_kaldis():
    usage = attempt("copy_feats.py", "ark:in.ark")
    assert (usage.returncode, "Usage:" in usage.stderr) == (1, True)
    assert attempt("copy_feats.py", "ark:absent", "ark:out").returncode == 255


@pytest.mark.parametrize(
    ("rspecifier", "wspecifier", "message"),
    [
        ("ark:ab\nsent", "ark:out", r"ab\nsent: No such file"),
        ("ark:/dev/null", "ark:out", "the table is empty"),
        ("ark:head -2 in.ark; exit 1 |", "ark,scp:out,out.scp", "exited with status 1"),
        ("ark:head -c 3000 in.ark |", "ark,scp:out,out.scp", "u1: truncated"),
        ("ark:in.ark", "ark,scp:out,absent/out.scp", "absent/out.scp: No such file"),
        ("ark:in.ark", "ark:/dev/full", "/dev/full: No space left"),
        ("ark:in.ark", "ark,scp:out,/dev/full", "/dev/full: No space left"),
        ("ark:in.ark", "ark:.", "Is a directory"),
    ],
)
def test_failure_is_one_line_and_leaves_no_output(rspecifier, wspecifier, message):
    assert message in refusal("copy_feats.py", rspecifier, wspecifier)
    assert os.listdir() == ["in.ark"]


def test_full_standard_output_is_an_error():
    assert "standard output: No space left" in refusal("copy_feats.py 'ark:echo a [ 1 ] |' ark:- > /dev/full")


def test_last_write_cut_short_is_an_error_even_in_unbuffered_python():
    command = "ulimit -f 1; PYTHONUNBUFFERED=1 copy_feats.py 'ark:head -1 in.ark |' ark:- > out"
    assert "standard output: File too large" in refusal(command)


def test_disk_that_fills_up_midway_leaves_no_output():
    assert "out: File too large" in refusal("ulimit -f 100; copy_feats.py ark:in.ark ark,scp:out,out.scp")
    assert os.listdir() == ["in.ark"]


def test_failure_passes_down_a_pipe_even_without_pipefail():
    result = attempt("bash", "-c", "copy_feats.py 'ark:cat in.ark; false |' ark:- | copy_feats.py ark:- ark:out")
    assert (result.returncode, os.listdir()) == (255, ["in.ark"])
    assert "the program that wrote it failed" in result.stderr


@pytest.mark.parametrize("output", ["ark,t:- | head -c 2", "'ark,t:| head -c 2'"])
def test_head_ends_a_tool_quietly(output):
    result = attempt(f"copy_feats.py --print-args=false ark:in.ark {output}")
    assert (result.stdout, result.stderr) == ("u0", "")


def test_input_may_be_the_output():
    text = Path("in.ark").read_text()
    run("copy_feats.py", "ark:in.ark", "ark,scp:in.ark,in.scp")
    run("copy_feats.py", "scp:in.scp", "ark,scp,t:in.ark,in.scp")
    assert Path("in.ark").read_text() == text


def test_scp_on_a_pipe_is_usable_as_soon_as_it_arrives():
    copied = run("copy_feats.py ark:in.ark ark,scp,f:out,- | copy_feats.py scp:- ark,t:-")
    assert copied == Path("in.ark").read_text()


def test_flush_option_passes_each_entry_on_at_once():
    with started("copy_feats.py", "ark:-", "ark,t,f:-", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        os.write(process.stdin.fileno(), b"a [ 1 ]\n")
        os.set_blocking(process.stdout.fileno(), False)
        wait_until(lambda: process.stdout.read() == b"a  [ 1 ]\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_ends_a_tool_quietly_and_removes_its_partial_files(number):
    source = "ark:cat in.ark; touch sent; exec sleep 300 |"
    with started("copy_feats.py", "--print-args=false", "--verbose=-1", source, "ark,scp:out,out.scp") as process:
        wait_until(Path("sent").exists)
        process.send_signal(number)
        assert process.wait(60) in (-number, 128 + number)
        assert process.stderr.read() == b""
    assert sorted(os.listdir()) == ["in.ark", "sent"]


@pytest.mark.parametrize(("option", "threads"), [([], 1), (["--num-threads=2"], 2), (["--num-threads=1024"], 8)])
@pytest.mark.parametrize("first", ["import numpy", "from sv import cli"])
def test_matrix_products_use_one_thread_unless_told_otherwise_and_no_more_than_the_cpus(first, option, threads):
    cpus = sorted(os.sched_getaffinity(0))[:8]
    Path("tool.py").write_text(
        f"import os\nos.sched_setaffinity(0, {cpus})\n{first}\nimport numpy, threadpoolctl\nfrom sv import cli\n"
        "cli.run(lambda: print(threadpoolctl.threadpool_info()[0]['num_threads']))\n"
    )
    assert int(run(sys.executable, "tool.py", *option)) == min(threads, len(cpus))


def test_a_launcher_passes_on_the_users_own_thread_settings():
    script = "from sv import process; import os; process.exit_after(lambda: os.system('env | grep _NUM_THREADS'))"
    env = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    assert run(sys.executable, "-c", script, env=env | {"OMP_NUM_THREADS": "3"}) == "OMP_NUM_THREADS=3\n"
