import numpy as np
import pytest

from sv.datatools.repair import fix
from sv.errors import InputError
from sv.io.lists.datadir import DataDir, combine
from tests.datatools.folders import contents, write_dir

TABLES = {
    "utt2spk": "a-1 a,a-2 a,b-1 b",
    "segments": "a-1 r 0 1,a-2 r 1 2.5,b-1 q 0 1",
    "wav_scp": "q my  file.wav,r cat r.wav |",
    "spk2gender": "a m,b f",
    "text": "a-1 ,a-2 yes,b-1 no",
}


def test_files_as_users_save_them_read_like_clean_ones(here):
    clean = DataDir.read(write_dir("clean", **TABLES))
    for path in write_dir("messy", **TABLES | {"spk2gender": "a M,b Female"}).iterdir():
        lines = [line.replace(" ", "\t", 1) for line in reversed(path.read_text().splitlines())]
        path.write_bytes(("\ufeff" + " \r\n\r\n".join(lines)).encode())
    DataDir.read("messy").write("messy")
    clean.write("clean")
    assert contents("messy") == contents("clean")
    assert clean.tables["wav.scp"]["q"] == "my  file.wav"


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"utt2spk": "a-1 a,a-2 a x"}, "utt2spk:2: expected <utterance> <speaker>"),
        ({"utt2spk": "a-1 a,a-1 a"}, "utt2spk:2: duplicate key a-1"),
        ({"utt2spk": "a-1 \u00e9,a-2 e\u0301"}, "encoded in two ways"),
        ({"utt2spk": "a-1 a\ra-2"}, "utt2spk:2: expected <utterance> <speaker>"),
        ({"utt2spk": ""}, "utt2spk is empty"),
        ({"spk2gender": "a m,b w"}, "spk2gender:2: expected"),
        ({"wav_scp": "q"}, "wav.scp:1: expected"),
        ({"segments": "a-1 r 2 1"}, "segments:1: the start"),
    ],
)
def test_bad_lines_are_named(here, tables, message):
    with pytest.raises(InputError, match=message):
        DataDir.read(write_dir("d", **TABLES | tables))


def test_a_subset_keeps_only_its_speakers_and_recordings_and_leaves_nothing_stale(here):
    data = DataDir.read(write_dir("d", **TABLES))
    write_dir("out", feats_scp="old old.ark:4")
    (here / "out/text").symlink_to(here / "d/text")
    data.subset(["b-1"]).write("out")
    assert contents("out") == {
        "utt2spk": b"b-1 b\n",
        "spk2utt": b"b b-1\n",
        "segments": b"b-1 q 0 1\n",
        "wav.scp": b"q my  file.wav\n",
        "spk2gender": b"b f\n",
        "text": b"b-1 no\n",
    }
    assert DataDir.read("d") == data
    with pytest.raises(InputError, match="not in utt2spk: c-1"):
        data.subset(["c-1"])


def test_sessions_and_genders(here):
    assert DataDir.read(write_dir("d", **TABLES)).sessions == {"a-1": "r", "a-2": "r", "b-1": "q"}
    data = DataDir.read(write_dir("d", utt2session="a-1 monday,b-1 friday,gone sunday", utt2uniq="a-2 a-1"))
    assert data.sessions == {"a-1": "monday", "a-2": "monday", "b-1": "friday"}
    assert data.genders == {"a": "m", "b": "f"}
    del data.tables["spk2gender"]["b"]
    with pytest.raises(InputError, match="lacks 1 speakers: b"):
        _ = data.genders


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"utt2session": "r monday,q friday"}, "utt2session has nothing for 3 of the 3 utterances.*but names q, r"),
        ({"utt2session": "a-1 x,a_2 x,b-1 y"}, r"nothing for 1 of the 3 utterances \(a-2\), but names a_2"),
        ({"utt2session": "a-1 x"}, "nothing for 2 of the 3 utterances.*add their lines"),
        ({"utt2uniq": ""}, "nothing for 3 of the 3"),
        ({"spk2gender": ""}, "nothing for 2 of the 2"),
        ({"utt2uniq": "a-2.wav a-1"}, "utt2uniq has nothing.*but names a-2.wav"),
        ({"utt2roles": "a-1 ubm"}, "utt2roles has nothing for 2"),
        ({"spk2gender": "A m,B f"}, "spk2gender has nothing for 2 of the 2 speakers"),
    ],
)
def test_labels_that_do_not_fit_the_utterances_are_refused(here, tables, message):
    with pytest.raises(InputError, match=message):
        DataDir.read(write_dir("d", **TABLES | tables))


def test_repair_does_not_replace_misspelt_sessions_with_defaults(here):
    before = contents(write_dir("d", **TABLES, utt2session="r monday,q friday"))
    with pytest.raises(InputError, match="correct or remove those"):
        fix(here / "d")
    assert contents("d") == before


def test_combining_fills_in_implied_tables_and_refuses_conflicts(here):
    first = DataDir.read(write_dir("d", **TABLES))
    second = DataDir({"utt2spk": {"c-1": "c"}, "wav.scp": {"c-1": "c.wav"}, "utt2uniq": {"c-1": "c-0"}})
    both = combine([first, second, second])
    assert sorted(both.tables) == ["segments", "utt2spk", "utt2uniq", "wav.scp"]
    assert (both.tables["segments"]["c-1"], both.tables["utt2uniq"]["a-1"]) == ("c-1 0 -1", "a-1")
    with pytest.raises(InputError, match="a-1 is 'a' in one directory and 'z' in another"):
        combine([first, DataDir({"utt2spk": {"a-1": "z"}})])


def test_fuzzed_tables_are_refused_or_survive_a_round_trip(here):
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(200):
        path = rng.choice(sorted(write_dir("d", **TABLES).iterdir()))
        damaged = bytearray(path.read_bytes())
        for place in rng.integers(0, len(damaged), 2):
            damaged[place] = rng.choice(list(b"\0\t\n\r\x0b\x1c -.e9|\xff"))
        path.write_bytes(damaged)
        try:
            data = DataDir.read("d")
        except InputError:
            outcomes.add("refused")
            continue
        data.write("out")
        assert DataDir.read("out") == data.subset(data.utt2spk)
        outcomes.add("read")
    assert outcomes == {"read", "refused"}
