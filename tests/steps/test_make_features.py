from pathlib import Path

import numpy as np
import pytest

from sv.io.kaldi.tables import open_writer, read_arrays
from sv.io.text import read_table, write_table
from tests.frontend.signals import syllables, white, write_wavs
from tests.helpers import ROOT, attempt, run

STEP = ROOT / "steps/make_features.sh"


@pytest.fixture(autouse=True)
def config(here):
    Path("steps").symlink_to(ROOT / "steps")
    Path("conf").mkdir()
    Path("conf/mfcc.conf").write_text("--sample-frequency=8000\n--vad-range=25\n--spectral-subtraction=true\n")


def data_dir(name, utts, recordings=None):
    data = Path(name)
    data.mkdir(parents=True)
    write_table(data / "utt2spk", dict.fromkeys(utts, "speaker"))
    if recordings:
        write_wavs(data / "wav.scp", recordings)
    return data


def write_arrays(data, name, arrays):
    with open_writer(f"ark,scp:{data}/{name}.ark,{data}/{name}.scp") as write:
        for key, array in arrays.items():
            write(key, array)


def features(data):
    return {key: feats.tolist() for key, feats in read_arrays(f"scp:{data}/feats.scp")}


def failure(*arguments):
    result = attempt(STEP, *arguments)
    assert result.returncode != 0 and "Traceback" not in result.stderr
    return result.stderr


def test_losses_are_judged_over_the_directory_and_results_do_not_depend_on_the_jobs():
    recordings = {"a": white(1, 0), "b": white(0.01, 99)} | {key: syllables(1, ord(key)) for key in "fedc"}
    data = data_dir("my data", "abcdefg", recordings)
    run(STEP, "--nj", 2, "--max-skipped", 45, data, "my feats")
    assert read_table(data / "skipped") == {
        "a": "no speech",
        "b": "too short for one frame: 10 ms",
        "g": "not in wav.scp",
    }
    assert read_table(data / "utt2num_frames") == dict.fromkeys("acdef", "98")
    voiced = {key: f"{vad.sum():.0f}" for key, vad in read_arrays(f"scp:{data}/vad.scp")}
    assert read_table(data / "utt2num_voiced") == voiced and voiced["a"] == "0" != voiced["c"]
    before = features(data)
    assert list(before) == list("acdef")

    run(STEP, "--nj", 1, "--max-skipped", 45, data, "my feats")
    assert features(data) == before

    assert "3 of 7 utterances" in failure("--nj", 1, data, "my feats")
    assert not (data / "feats.scp").exists() and (data / ".backup/feats.scp").exists()


def test_segments_are_cut_and_directories_of_one_name_keep_their_own_features():
    first = data_dir("one/test", ["u1", "u2"], {"rec": syllables()})
    (first / "segments").write_text("u1 rec 0 1\nu2 rec 1 -1\n")
    second = data_dir("two/test", ["u1"], {"u1": syllables()})
    run(STEP, "--nj", 1, first, "feats")
    run(STEP, second, "feats")
    assert {key: len(feats) for key, feats in features(first).items()} == {"u1": 98, "u2": 198}
    assert (first / "skipped").read_text() == ""


def test_existing_features_are_counted_and_left_alone():
    data = data_dir("data", "abc")
    write_arrays(data, "feats", {"a": np.ones((3, 2)), "b": np.ones((2, 2))})
    listed = (data / "feats.scp").read_text()
    assert "every frame counts as speech" in attempt(STEP, "--max-skipped", 70, data, "feats").stderr
    assert read_table(data / "utt2num_voiced") == {"a": "3", "b": "2"}

    write_arrays(data, "vad", {"a": np.array([1.0, 0, 1]), "b": np.zeros(2)})
    run(STEP, "--max-skipped", 70, data, "feats")
    assert read_table(data / "utt2num_voiced") == {"a": "2", "b": "0"}
    assert read_table(data / "skipped") == {"b": "no speech", "c": "not in feats.scp"}
    assert (data / "feats.scp").read_text() == listed


@pytest.mark.parametrize(
    ("utts", "vad", "message"),
    [
        ("ab", {"a": 3, "b": 2}, "b has 3 frames in feats.scp but 2 in vad.scp"),
        ("ab", {"a": 3}, "no entry for b"),
        ("a", {"a": 3, "b": 3}, "that utt2spk lacks: b"),
    ],
)
def test_existing_tables_that_disagree_are_refused(utts, vad, message):
    data = data_dir("data", utts)
    write_arrays(data, "feats", dict.fromkeys("ab", np.ones((3, 2))))
    write_arrays(data, "vad", {key: np.ones(frames) for key, frames in vad.items()})
    assert message in failure(data, "feats")


def test_directory_without_audio_or_features_is_refused():
    assert "neither wav.scp nor feats.scp" in failure(data_dir("data", "a"), "feats")


def test_outside_a_work_directory_the_cause_is_named():
    Path("steps").unlink()
    write_arrays(data_dir("data", "a"), "feats", {"a": np.ones((3, 2), "f")})
    assert "run this in a recipe's or work directory" in failure("data", "feats")


def test_unreadable_copies_count_against_the_budget_however_few_they_are_of_all():
    recordings = {f"u{n}": syllables(1, n) for n in range(30)}
    data = data_dir("data", [*recordings, "u0-reverb"], recordings)
    with open(data / "wav.scp", "a") as scp:
        scp.write("u0-reverb no-such-reverberator u0.wav |\n")
    write_table(data / "utt2uniq", {utt: utt for utt in recordings} | {"u0-reverb": "u0"})
    assert "1 of 1 copies in data are unusable, more than" in failure("--nj", 1, data, "feats")
