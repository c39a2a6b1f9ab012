import shutil

import pytest

from sv import daily
from tests.daily.stored import STORED, SYSTEM


@pytest.fixture(scope="session")
def system():
    return daily.System(SYSTEM)


@pytest.fixture
def store(here):
    """A copy of the stored speakers, as `speakers`: fay, fiona and milo."""
    return daily.Store(shutil.copytree(STORED / "speakers", "speakers"))


@pytest.fixture
def pretrained(speech_data, here, monkeypatch):
    monkeypatch.setenv("SV_MODELS", str(speech_data / "models"))
    return daily.System("pretrained")
