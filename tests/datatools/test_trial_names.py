import pytest

from sv.datatools.audio_folder import from_folder
from sv.datatools.trial_names import find_utterances
from sv.errors import InputError
from sv.io.audio import DecodeSettings

FILES = {
    "id1/video/00001.wav": "id1-video-00001",
    "id2/video/00001.wav": "id2-video-00001",
    "19/198/19-198-0001.flac": "19-198-0001",
    "anna/anna-1.WAV": "anna-1",
    "bob/first day/call 1.2.m4a": "bob-first_day-call_1.2",
}


@pytest.mark.parametrize(
    "spell", [str, "./{}".format, "/corpus/wav/{}".format, lambda p: "D:\\" + p.replace("/", "\\")]
)
def test_a_path_finds_the_utterance_that_was_made_from_it(tmp_path, spell):
    for file in FILES:
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).touch()
    utterances = from_folder(tmp_path, DecodeSettings()).utt2spk
    assert find_utterances(map(spell, FILES), utterances) == {spell(file): utt for file, utt in FILES.items()}


@pytest.mark.parametrize(
    ("name", "utterances", "expected"),
    [
        ("audio/x.flac", ["x"], "x"),
        ("x.sph", ["x"], "x"),
        ("audio/x.flac", ["x", "audio-x"], "audio-x"),
        ("x.wav", ["x", "x.wav"], "x.wav"),
        ("a/a-1.wav", ["a-a-1"], "a-a-1"),
        ("a/call.2", ["a-call", "a-call.2"], "a-call.2"),
        ("jos\u00e9/1.wav", ["jose\u0301-1"], "jose\u0301-1"),
        ("call.2", ["call"], None),
        ("id3/video/00001.wav", ["id1-video-00001"], None),
        ("/", ["x"], None),
        ("a/..", ["x"], None),
    ],
)
def test_the_id_that_keeps_most_of_the_name_wins(name, utterances, expected):
    assert find_utterances([name], utterances).get(name) == expected


def test_two_files_are_never_taken_for_one_utterance():
    with pytest.raises(InputError, match=r"both anna/1\.wav and bob/1\.wav"):
        find_utterances(["anna/1.wav", "bob/1.wav"], ["1"])
