from pathlib import Path

import pytest

from sv.errors import InputError
from sv.io.lists.datadir import DataDir
from sv.recipe.stamps import Stamps


@pytest.fixture
def stamps(here):
    Path("exp/stages").mkdir(parents=True)
    Path("a.wav").write_bytes(b"old")
    return Stamps(lambda job: {"options": {}, "streams": {}}, {}, lambda name: [])


def write_train(wavs):
    DataDir({"utt2spk": dict.fromkeys(wavs, "s"), "wav.scp": wavs}).write("data/train")


@pytest.mark.parametrize("value", ["{}/a.wav", "cat '{}/a.wav' |", "cd {} && cat a.wav |"])
@pytest.mark.parametrize(("copies", "stage"), [({}, 1), ({"a-hvac": "data/train/audio/hvac.ark:7"}, 0)])
def test_changed_audio_names_the_first_stage_that_read_it(here, stamps, value, copies, stage):
    write_train({"a": value.format(here)} | {utt: f"{here}/{name}" for utt, name in copies.items()})
    for finished in 0, 1:
        stamps.finish(finished)
    stamps.check(2, 8)
    Path("a.wav").write_bytes(b"newer")
    with pytest.raises(InputError, match=f"rerun with --stage {stage}"):
        stamps.check(2, 8)


@pytest.mark.parametrize("changed", ["a.wav", "data/train/utt2spk", "data/train/feats.scp"])
def test_training_is_reused_until_its_audio_its_lists_or_its_results_change(here, stamps, changed):
    write_train({"a": f"{here}/a.wav"})
    assert stamps.start("features", afresh=False)
    Path("data/train/feats.scp").write_text("a feats.ark:2\n")
    stamps.finish(1)
    assert not stamps.start("features", afresh=False)
    with open(changed, "a") as file:
        file.write("\n")
    assert stamps.start("features", afresh=False)


def test_training_that_was_interrupted_is_not_reused(here, stamps):
    write_train({"a": f"{here}/a.wav"})
    stamps.start("features", afresh=False)
    stamps.finish(1)
    assert stamps.start("features", afresh=True)
    assert stamps.start("features", afresh=False)
