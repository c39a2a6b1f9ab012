from pathlib import Path

import numpy as np
import pytest
import soundfile

from sv.errors import UnusableError
from sv.io.audio import kept, read_audio

SIDES = np.random.default_rng(0).normal(0, 3000, (40000, 2)).astype(np.int16)


@pytest.fixture(autouse=True)
def keeping(here, monkeypatch):
    monkeypatch.setenv("SV_KEPT_AUDIO", "kept")
    monkeypatch.setenv("SV_KEEP_AUDIO", "true")
    soundfile.write("call.flac", SIDES, 8000)


def test_any_channel_of_a_kept_file_is_read_without_a_decoder(monkeypatch):
    read_audio("call.flac", channel=0)
    monkeypatch.delattr(kept, "decode")
    np.testing.assert_array_equal(read_audio("./call.flac", channel=1)[0], SIDES[:, 1])


def test_a_file_that_has_changed_is_decoded_again():
    read_audio("call.flac", channel=0)
    soundfile.write("call.flac", SIDES[:999], 8000)
    assert len(read_audio("call.flac", channel=0)[0]) == 999


def test_a_damaged_file_is_refused_every_time():
    Path("call.flac").write_bytes(Path("call.flac").read_bytes()[:-30000])
    for _ in range(2):
        with pytest.raises(UnusableError, match=r"truncated|corrupt"):
            read_audio("call.flac", channel=0)


@pytest.mark.parametrize("limit", ["_LARGEST", "_room"])
def test_a_file_over_a_limit_is_not_kept_in_part(limit, monkeypatch):
    monkeypatch.setattr(kept, limit, 200_000)
    for _ in range(2):
        np.testing.assert_array_equal(read_audio("call.flac", channel=0)[0], SIDES[:, 0])
    assert not Path("kept").exists()


def test_a_failure_to_keep_is_no_fault_of_the_audio():
    Path("kept").touch()
    np.testing.assert_array_equal(read_audio("call.flac", channel=0)[0], SIDES[:, 0])
