import os
import shutil
from pathlib import Path

import pytest

from sv.errors import InputError
from sv.io.lists.datadir import DataDir
from sv.recipe.stamps import JOBS, Stamps

UNDERSTOOD = [
    "{}/a.wav",
    "{}/a.wav:0",
    "cat {}/a.wav|",
    "cat '{}/a.wav' |",
    "cd {} && sox a.wav -r 8000 -t wav - |",
    "sph2pipe -f wav -p -c 1 {}/a.wav |",
    "flac -c -d -s {}/a.wav |",
    "ffmpeg -v 8 -i {}/a.wav -f wav -acodec pcm_s16le - |",
]
OPAQUE = [
    "cat <{}/a.wav |",
    "cat $CORPUS/a.wav |",
    "cat {}/a.* |",
    "bash -c 'cat {}/a.wav' |",
    "{}/read.sh a |",
    "cat {}/a.wav | sox - -t wav - |",
    "cd $CORPUS && cat a.wav |",
    "cd {} && cat a.wav b.wav |",
    "sox {}/a.m3u -t wav - |",
    "/dev/zero",
]


@pytest.fixture
def stamps(here):
    Path("exp/stages").mkdir(parents=True)
    for name in "a.wav", "b.wav", "a.m3u", "read.sh":
        Path(name).write_bytes(b"old")
    return Stamps(lambda job: {"options": {}, "streams": {}}, {}, lambda name: [])


def write_train(wavs, table="wav.scp"):
    DataDir({"utt2spk": dict.fromkeys(wavs, "s"), table: wavs}).write("data/train")


@pytest.mark.parametrize("value", [*UNDERSTOOD, "sox {}/a.wav -t wav - speed 0.9 |", "cat <{}/a.wav|"])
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


def is_reused(stamps, job, change=lambda: None):
    assert stamps.start(job, afresh=False)
    stamps.finish(JOBS[job].stage)
    change()
    return not stamps.start(job, afresh=False)


@pytest.mark.parametrize("job", ["copies", "features"])
@pytest.mark.parametrize("value", UNDERSTOOD + OPAQUE)
def test_training_is_reused_only_if_all_that_a_command_reads_is_known(here, stamps, job, value):
    write_train({"a": value.format(here), "b": f"{here}/b.wav"})
    assert is_reused(stamps, job) == (value in UNDERSTOOD)


@pytest.mark.parametrize("table", ["feats.scp", "xvector.scp"])
@pytest.mark.parametrize(("value", "expected"), [("{}/a.wav:3[0:9]", True), ("copy-feats scp:{}/a.wav - |", False)])
def test_the_same_holds_for_features_and_vectors(here, stamps, table, value, expected):
    write_train({"a": value.format(here)}, table)
    assert is_reused(stamps, "features") == expected


def test_a_file_that_is_replaced_with_the_same_size_and_date_is_not_reused(here, stamps):
    def replace():
        Path("new").write_bytes(b"new")
        shutil.copystat("a.wav", "new")
        os.replace("new", "a.wav")

    write_train({"a": f"{here}/a.wav"})
    assert not is_reused(stamps, "features", replace)


def test_audio_that_a_recipe_of_ones_own_writes_under_data_counts_as_original(here, stamps):
    write_train({"a": f"{here}/data/train/a.wav"})
    Path("data/train/a.wav").write_bytes(b"old")
    assert not is_reused(stamps, "copies", lambda: Path("data/train/a.wav").write_bytes(b"newer"))


@pytest.mark.parametrize("value", [UNDERSTOOD[2], *OPAQUE])
def test_a_run_continues_from_a_later_stage_and_says_what_it_could_not_check(here, stamps, caplog, value):
    write_train({"a": value.format(here)})
    for finished in 0, 1:
        stamps.finish(finished)
    stamps.check(2, 8)
    assert ("Cannot tell whether" in caplog.text) == (value in OPAQUE)
