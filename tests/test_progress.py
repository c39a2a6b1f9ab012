import itertools
import logging
import sys
from types import SimpleNamespace

import pytest

from sv import progress
from sv.errors import InputError
from tests.processes import on_terminal


def test_plain_lines_are_sparse_and_can_be_read_by_launchers(monkeypatch, caplog):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    caplog.set_level(logging.INFO)
    assert list(progress.progress(range(1000), "files", 1000)) == list(range(1000))
    assert progress.PROGRESS_LINE.search(f"LOG (tool) {caplog.messages[0]}").groups() == ("3", "1000")
    assert 10 < len(caplog.messages) < 100


def test_terminal_gets_a_bar():
    code = "import time; from sv.progress import progress; [time.sleep(0.3) for _ in progress(range(5), 'files', 5)]"
    assert "4/5 [" in on_terminal(sys.executable, "-c", code)


def test_skips_are_held_to_their_budget():
    skips = progress.Skips(progress.SkipSettings(max_skipped=5))
    skips.add("a", "too\nshort")
    skips.close(done=19)
    with pytest.raises(InputError, match=r"1 of 19 utterances .* a \(too short\)"):
        skips.close(done=18)
