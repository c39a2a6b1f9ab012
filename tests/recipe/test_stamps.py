from pathlib import Path

import pytest

from sv.errors import InputError
from sv.io.lists.datadir import DataDir
from sv.recipe import stamps


@pytest.mark.parametrize("value", ["{}/a.wav", "cat '{}/a.wav' |", "cd {} && cat a.wav |"])
@pytest.mark.parametrize(("copies", "stage"), [({}, 1), ({"a-hvac": "data/train/audio/hvac.ark:7"}, 0)])
def test_changed_audio_names_the_first_stage_that_read_it(here, value, copies, stage):
    Path("exp/stages").mkdir(parents=True)
    Path("a.wav").write_bytes(b"old")
    wavs = {"a": value.format(here)} | {utt: f"{here}/{name}" for utt, name in copies.items()}
    DataDir({"utt2spk": dict.fromkeys(wavs, "s"), "wav.scp": wavs}).write("data/train")
    for finished in 0, 1:
        stamps.record(finished, [])
    stamps.check(2, 8, [])
    Path("a.wav").write_bytes(b"newer")
    with pytest.raises(InputError, match=f"rerun with --stage {stage}"):
        stamps.check(2, 8, [])
