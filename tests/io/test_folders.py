"""Folders that appear whole or not at all."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from sv.io.folders import FolderExistsError, new_folder

KILLED = """
import os, pathlib, signal
from sv.io.folders import new_folder
with new_folder(pathlib.Path("killed")) as out:
    (out / "model").write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_what_a_killed_process_left_is_removed_and_what_a_live_one_builds_is_not(here):
    Path(".mine.incomplete").mkdir()
    with new_folder(Path("live")) as live:
        (live / "model").write_text("whole")
        assert subprocess.run([sys.executable, "-c", KILLED], check=False).returncode == -signal.SIGKILL
        assert list(here.glob(".killed.*/model"))
        with new_folder(Path("later")):
            pass
    assert sorted(os.listdir()) == [".mine.incomplete", "later", "live"] and Path("live/model").read_text() == "whole"


def test_a_private_folder_is_private_while_it_is_built(here):
    with new_folder(Path("deep/private"), 0o700) as out:
        assert out.stat().st_mode & 0o777 == 0o700
    assert Path("deep/private").stat().st_mode & 0o777 == 0o700


def test_the_slower_of_two_builders_leaves_the_work_of_the_other(here):
    with pytest.raises(FolderExistsError, match="another run has made out"), new_folder(Path("out")) as slow:
        (slow / "slow").touch()
        with new_folder(Path("out")) as quick:
            (quick / "quick").touch()
    assert os.listdir() == ["out"] and os.listdir("out") == ["quick"]
