import os
import pty
import subprocess
import sys

from tests.helpers import ROOT, attempt

SCRIPT = """
import os, sys
from sv.recipe.console import Console
console = Console()
console.open_log(["run.sh", "--work", "a b"])
os.write(console.writer, os.fsencode(sys.argv[1]) + b"tty\\n" * os.isatty(console.writer))
console.flush()
"""
CHATTER = [
    "steps/train_ubm.sh --nj 2 data/train exp/ubm",
    "prepare_custom.py --channel=-1 train",
    "LOG (tool.py[0.2.0]:main():tool.py:3) Done 3 utterances",
    "train_ubm.sh: wrote exp/ubm/final.dubm",
]
NEWS = [
    "ERROR (tool.py[0.2.0]:main():tool.py:3) caf\udce9: no such file",
    "ERROR (train_ubm.sh) no such file: x",
    "run.sh: line 3: sox: command not found",
    "steps/x.sh: line 9: 12 Killed",
    "run.py: job failed (exit status 1), log is in exp/log/x.log",
    "train.*.log: 40%, 1 of 2 jobs ended",
    "anything else, without a line end",
]


def test_only_chatter_and_repeated_warnings_are_held_back_and_all_is_logged(tmp_path):
    warnings = [
        "WARNING (a.py[0.2.0]:f():a.py:1) few (2) anchors",
        "WARNING: few (2) anchors",
        "run.sh: WARNING: other",
    ]
    lines = [*CHATTER, *warnings, "LOG (a.py[0.2.0]:progress():progress.py:33) Progress: 1/3 files", *NEWS]
    shown = attempt(sys.executable, "-c", SCRIPT, "\n".join(lines), cwd=tmp_path, errors="surrogateescape").stderr
    assert shown.splitlines() == ["WARNING: few (2) anchors", "WARNING: other", "a.py: 1/3 files", *NEWS]
    first, _, *logged = os.fsdecode((tmp_path / "exp/log/run.log").read_bytes()).splitlines()
    assert first.endswith("run.sh --work 'a b'") and logged == lines


def test_on_a_terminal_bars_are_drawn_but_not_logged(tmp_path):
    screen, terminal = pty.openpty()
    text = f"\r10%|#  |\r      \r{CHATTER[0]}\n"
    subprocess.run([sys.executable, "-c", SCRIPT, text], cwd=tmp_path, stderr=terminal, check=True)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as stream:
        shown = b""
        while not shown.endswith(b"\n"):
            shown += stream.read(1000)
    assert b"10%|#  |\r" in shown and shown.endswith(b"tty\r\n") and b"train_ubm" not in shown
    assert (tmp_path / "exp/log/run.log").read_text().splitlines()[2:] == [CHATTER[0], "tty"]


def test_echoed_line_gives_a_shell_the_same_arguments(tmp_path):
    words = ["--cmd", "run.py --mem 4G", "--test-set", "", "it's; $HOME", "exp"]
    echoed = attempt(ROOT / "steps/report.sh", *words, cwd=tmp_path).stderr.splitlines()[0]
    arguments = echoed.partition("report.sh")[2]
    assert attempt(f"printf '%s\\n' {arguments}").stdout.splitlines() == words
