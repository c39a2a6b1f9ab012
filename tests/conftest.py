"""Puts the tools on PATH, and skips tests whose extras are absent. SV_REQUIRE_EXTRAS fails them instead."""

import os
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT

EXTRAS = {"kaldi": "SV_KALDI_BIN", "speech": "SV_DATA", "slow": "SV_SLOW"}

_folders = [ROOT / "sv/bin", Path(sys.executable).parent, ROOT / "utils", os.environ["PATH"]]
os.environ["PATH"] = os.pathsep.join(map(str, filter(None, [*_folders, os.environ.get("SV_KALDI_BIN")])))
os.environ["PYTHONPATH"] = str(ROOT)


def pytest_runtest_setup(item):
    for marker, variable in EXTRAS.items():
        if item.get_closest_marker(marker) and not os.environ.get(variable):
            (pytest.fail if os.environ.get("SV_REQUIRE_EXTRAS") else pytest.skip)(f"{variable} is not set")


@pytest.fixture(scope="session")
def speech_data():
    """The folder that holds LibriSpeech/ and the other corpora. For tests marked `speech`."""
    return Path(os.environ["SV_DATA"]).resolve()


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Run the test inside its own empty folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
