"""Data directories from folders of audio, and trials from data directories."""

import shutil
from pathlib import Path

import pytest

from sv.datatools.audio_folder import from_folder
from sv.datatools.pairing import PairingSettings, all_trials
from sv.errors import InputError
from sv.io.audio import DecodeSettings, read_audio
from sv.io.lists.datadir import DataDir
from tests.datatools.folders import write_dir, write_noise
from tests.helpers import refusal, run

pytestmark = pytest.mark.usefixtures("here")


def folder(root, *names):
    for name in names:
        write_noise(Path(root, name), 0.1)
    return from_folder(Path(root), DecodeSettings())


def pairs(enroll, test, **settings):
    trials = all_trials(enroll, test, PairingSettings(**settings))
    return sorted(trials.pairs(trials.is_target)), sorted(trials.pairs(~trials.is_target))


def test_a_folder_becomes_a_valid_directory_with_sessions():
    names = ["1/v/$(x) y.WAV", "13/v/2.flac", "13/v/3.wav", "84/12/84-12-0.flac", "Zoë K/a.wav"]
    audio = [write_noise(Path("my audio", name), 0.1).tolist() for name in names]
    for junk in ["README.txt", "13/._2.wav"]:
        Path("my audio", junk).touch()
    Path("my audio/1/loop").symlink_to("..")
    run("make_data_dir.py 'my audio' d && validate_data_dir.sh --no-feats --no-text d")
    data = DataDir.read("d")
    assert data.sessions == {
        "1-v-$(x)_y": "1-v",
        "13-v-2": "13-v",
        "13-v-3": "13-v",
        "84-12-0": "84-12",
        "Zoë_K-a": "Zoë_K-a",
    }
    assert list(data.spk2utt) == ["1", "13", "84", "Zoë_K"]
    assert [read_audio(value)[0].tolist() for value in data.tables["wav.scp"].values()] == audio
    write_dir("d", spk2gender="1 m")
    assert "spk2gender, which would be lost" in refusal("make_data_dir.py 'my audio' d")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a/x.wav", "a/x.flac"], "would both be a-x"),
        (["a b/x.wav", "a_b/y.wav"], "would both be a_b"),
        (["a/z.wav", "a-b/x.wav"], "cannot keep 'a-b' and 'a' apart"),
        (["x.wav"], "in no speaker's folder"),
        (["a/.x.wav"], "no audio files"),
    ],
)
def test_a_folder_that_cannot_be_named_is_refused(names, message):
    with pytest.raises(InputError, match=message):
        folder("audio", *names)


def test_videos_are_listed_with_the_track_asked_for():
    Path("audio/a").mkdir(parents=True)
    for name in ["1.mov", "2.MKV", "3.avi", "4.ts", "5.caf", "6.w64"]:
        Path("audio/a", name).touch()
    wavs = from_folder(Path("audio"), DecodeSettings(track=1)).tables["wav.scp"]
    assert [value.split()[1] for value in wavs.values()] == ["--track=1"] * 6


def test_trials_pair_speakers_with_tests_of_their_gender():
    enroll, test = folder("e", "a/1.wav", "b/1.wav"), folder("t", "a/1.wav", "b/1.wav", "c/1.wav")
    enroll.tables["spk2gender"] = test.tables["spk2gender"] = {"a": "m", "b": "f", "c": "f"}
    enroll.write("enroll")
    test.write("test")
    assert run("make_trials.py enroll test -") == "a a-1 target\nb b-1 target\nb c-1 nontarget\n"
    assert pairs(enroll, test, cross_gender=True)[1] == ["a b-1", "a c-1", "b a-1", "b c-1"]


def test_a_speakers_enrolment_is_no_test_for_anyone():
    data = folder("audio", "a/1.wav", "a/2.wav", "b/1.wav", "b/2.wav")
    assert pairs(data.subset(["a-1", "b-1"]), data) == (["a a-2", "b b-2"], ["a b-2", "b a-2"])


def test_a_model_never_meets_its_own_audio_or_by_default_its_session():
    data = folder("audio", "a/x/1.wav", "a/x/2.wav", "a/y/1.wav")
    assert pairs(data, data, per_utterance=True)[0] == ["a-x-1 a-y-1", "a-x-2 a-y-1", "a-y-1 a-x-1", "a-y-1 a-x-2"]
    assert len(pairs(data, data, per_utterance=True, same_session=True)[0]) == 6
    Path("copy/a").mkdir(parents=True)
    shutil.copy("audio/a/x/1.wav", "copy/a/other.wav")
    with pytest.raises(InputError, match="no target trials"):
        pairs(data, folder("copy"))


@pytest.fixture
def crowd(here):
    """Common Voice's layout, with its audio converted to WAV."""
    for number in range(1, 6):
        write_noise(Path(f"cv/en/clips/common_voice_{number}.wav"), 0.1)
    tables = {
        "validated": '\ufeffclient_id\tpath\tsentence\r\nab\tcommon_voice_1.mp3\t"So\r\ncd\tcommon_voice_2.mp3\t\r\n',
        "other": "Title\nPath\tClient_ID\n\ncommon_voice_3.mp3\tab\ncommon_voice_9.mp3\tef\n",
        "invalidated": "client_id\tpath\nab\tcommon_voice_4.mp3\n",
        "clip_durations": "clip\tduration[ms]\ncommon_voice_1.mp3\t100\n",
    }
    for name, text in tables.items():
        Path(f"cv/en/{name}.tsv").write_bytes(text.encode())


@pytest.mark.usefixtures("crowd")
@pytest.mark.parametrize("root", ["cv", "cv/en", "cv/en/clips"])
def test_common_voices_speakers_come_from_its_tables(root, caplog):
    data = folder(root)
    assert data.spk2utt == {"ab": ["ab-common_voice_1", "ab-common_voice_3"], "cd": ["cd-common_voice_2"]}
    assert data.tables["wav.scp"]["cd-common_voice_2"].endswith("clips/common_voice_2.wav")
    assert "2 clips that are invalid or in no table: common_voice_4, common_voice_5" in caplog.text


@pytest.mark.usefixtures("crowd")
def test_common_voice_without_sound_tables_is_not_one_speaker():
    for row, message in ("zz\tcommon_voice_3.mp3", "under two speakers"), ("\tx.mp3", "expected a client_id"):
        Path("cv/en/train.tsv").write_text(f"client_id\tpath\n{row}\n")
        with pytest.raises(InputError, match=f"train.tsv:2: .*{message}"):
            folder("cv/en")
    for table in Path("cv/en").glob("*.tsv"):
        table.unlink()
    with pytest.raises(InputError, match=r"validated\.tsv"):
        folder("cv/en")
