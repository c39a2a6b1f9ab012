"""Validating, repairing, dividing and combining data directories."""

from pathlib import Path

import numpy as np
import pytest

from sv.datatools.divide import SplitSettings, SubsetSettings, choose, split
from sv.datatools.relative_paths import absolute_table
from sv.datatools.repair import fix
from sv.datatools.validate import ValidateSettings, validate
from sv.errors import InputError
from sv.io.audio import read_audio
from sv.io.lists.datadir import DataDir
from tests.datatools.folders import contents, write_dir, write_noise
from tests.helpers import refusal, run

pytestmark = pytest.mark.usefixtures("here")

AUDIO_ONLY = ValidateSettings(no_feats=True, no_text=True)
GOOD = {
    "utt2spk": "a-1 a,a-2 a,b-1 b",
    "spk2utt": "a a-1 a-2,b b-1",
    "segments": "a-1 r 0 1,a-2 r 1 2,b-1 s 0 1",
    "wav_scp": "r r.wav,s s.wav",
    "spk2gender": "a m,b f",
}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("utt2spk", b"a-2 a\na-1 a\nb-1 b\n", "utt2spk:2: a-1 sorts before a-2"),
        ("utt2spk", b"a-1 a\na-2 a\r\nb-1 b\n", "utt2spk:2: carriage return"),
        ("utt2spk", b"\xef\xbb\xbfa-1 a\na-2 a\nb-1 b\n", "utt2spk:1: byte-order mark"),
        ("utt2spk", b"a-1 a\n\na-2 a\nb-1 b\n", "utt2spk:2: blank line"),
        ("utt2spk", b"a-1 a\na-2 a\nb-1 b", "utt2spk:3: no newline"),
        ("spk2utt", b"a a-2 a-1\nb b-1\n", "spk2utt:1: these are not the utterances of a"),
        ("spk2utt", b"a a-1 a-2\n", "utt2spk:3: speaker b is not in d/spk2utt"),
        ("wav.scp", b"r r.wav\nr r.wav\ns s.wav\n", "wav.scp:2: duplicate key r"),
        ("wav.scp", b"r r.wav\ns s.wav\nt t.wav\n", "wav.scp:3: recording t is not in segments"),
        ("wav.scp", b"r r.wav\n", "segments:3: recording s is not in d/wav.scp"),
        ("wav.scp", b"r r.wav\ns ~/s.wav\n", "wav.scp:2: nothing expands the ~"),
        ("segments", b"a-1 r 0 1\nb-1 s 0 1\n", "utt2spk:2: utterance a-2 is not in d/segments"),
        ("segments", b"a-1 r 0 1\na-2 r 1 -1.0\nb-1 s 0 1\n", "segments:2: .* -1"),
        ("segments", b"a-1 r 0 1 0\na-2 r 1 2\nb-1 s 0 1\n", "segments:1: .* fifth field"),
        ("spk2gender", b"a m\nb F\n", "spk2gender:2: gender"),
        ("vad.scp", b"a-1 v.ark:4\n", r"utt2spk:2: 2 utterances \(a-2, b-1\) are not in d/vad.scp"),
        ("utt2dur", b"a-1 1\na-2 0.0\nb-1 1\n", "utt2dur:2: the length must be above 0"),
    ],
)
def test_each_fault_is_named_by_line_and_then_repaired(name, content, message):
    write_noise("r.wav")
    path = write_dir("d", **GOOD)
    validate(path, AUDIO_ONLY)
    (path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"^d/{message}"):
        validate(path, AUDIO_ONLY)
    fix(path)
    validate(path, AUDIO_ONLY)
    assert (path / ".backup" / name).read_bytes() == content


def test_ids_of_uneven_length_are_sorted_by_bytes_and_explained():
    write_dir("my data", utt2spk="1_2 1,1_4 1,13_1 13")
    run("LC_ALL=en_US.UTF-8 fix_data_dir.sh 'my data'")
    assert Path("my data/utt2spk").read_text() == "13_1 13\n1_2 1\n1_4 1\n"
    command = "validate_data_dir.sh --no-feats --no-text --no-wav"
    assert "utt2spk:2: 1_2 sorts after 13_1" in (message := refusal(f"{command} 'my data'"))
    assert "hyphen" in message
    run(f"{command} --no-spk-sort 'my data'")
    assert "--no-feats" in refusal("validate_data_dir.sh", "my data")


def test_a_backup_is_never_overwritten():
    path = write_dir("d", **GOOD | {"wav_scp": "r r.wav"})
    before = contents(path)
    fix(path)
    fix(path)
    assert contents("d/.backup") == before
    assert contents("d/.backup.1")["utt2spk"] == b"a-1 a\na-2 a\n"


@pytest.mark.parametrize(
    ("tables", "message"),
    [({"wav_scp": "r r.wav,r other.wav"}, "with another value"), ({"utt2dur": "x 1"}, "no utterance would remain")],
)
def test_repair_changes_nothing_when_it_would_have_to_guess(tables, message):
    before = contents(path := write_dir("d", **GOOD | tables))
    with pytest.raises(InputError, match=message):
        fix(path)
    assert contents(path) == before


@pytest.mark.parametrize("value", ["-r.wav", "true; cat ./-r.wav |", "sph2pipe -f wav ./-r.wav |", "r.ark:2"])
def test_repair_writes_real_ends_and_a_recording_for_each_channel(value):
    sides = write_noise("-r.wav", channels=2).T
    Path("r.ark").write_bytes((b"r " + Path("-r.wav").read_bytes()) * 2)
    fix(write_dir("d", utt2spk="a a,b b", segments="a r 0.5 -1 0,b r 0 1 1", wav_scp=f"r {value}"))
    tables = DataDir.read("d").tables
    assert tables["segments"] == {"a": "r-0 0.5 2.0", "b": "r-1 0 1"}
    np.testing.assert_array_equal([read_audio(value)[0] for value in tables["wav.scp"].values()], sides)


def speakers(*sizes):
    return DataDir({"utt2spk": {f"s{s:02}-{n:02}": f"s{s:02}" for s, size in enumerate(sizes) for n in range(size)}})


def test_pieces_are_never_empty_and_keep_speakers_whole():
    rng = np.random.default_rng(0)
    for _ in range(100):
        data = speakers(*rng.choice([1, 2, 40], rng.integers(1, 9)))
        count = rng.integers(1, len(data.spk2utt) + 1)
        pieces = split(data, count, SplitSettings())
        assert len(pieces) == count
        assert all(pieces)
        assert [utt for piece in pieces for utt in piece] == list(data.utt2spk)
        assert sum(len(data.subset(piece).spk2utt) for piece in pieces) == len(data.spk2utt)
    assert list(map(len, split(speakers(6, 2, 2, 2, 3, 3), 3, SplitSettings()))) == [6, 6, 6]


def test_splitting_and_combining_give_the_directory_back():
    before = contents(write_dir("d", **GOOD, frame_shift="0.01"))
    assert "at most 2, the number of speakers, or give --per-utt" in refusal("split_data.sh d 3")
    run("split_data.sh --per-utt d 3 && combine_data.sh whole d/split3utt/{3,1,2}")
    validate(Path("d/split3utt/2"), AUDIO_ONLY)
    assert contents("whole") == before
    assert "both an input and the output" in refusal("combine_data.sh d/ whole d")


@pytest.mark.parametrize(
    ("mode", "count", "expected"),
    [
        ("", 3, [0, 2, 4]),
        ("first", 2, [0, 1]),
        ("last", 2, [4, 5]),
        ("per_spk", 2, [0, 2, 4, 5]),
        ("shortest", 2, [3, 1]),
    ],
)
def test_ways_to_choose_a_subset(mode, count, expected):
    data = speakers(4, 2)
    utts = list(data.utt2spk)
    data.tables["utt2dur"] = dict(zip(utts, ["10", "2", "30", "1.5", "9", "8"], strict=True))
    assert choose(data, count, SubsetSettings(**{mode: True} if mode else {})) == [utts[i] for i in expected]


def test_a_subset_of_whole_speakers():
    data = speakers(3, 3, 3, 3)
    assert list(map(len, data.subset(choose(data, 4, SubsetSettings(speakers=True))).spk2utt.values())) == [3, 3]


def test_subsets_by_kaldis_command_lines():
    write_dir("d", **GOOD)
    Path("list").write_text("b f\r\n")
    run("subset_data_dir.sh --spk-list list d listed && subset_data_dir.sh --last d 1 last")
    assert contents("listed") == contents("last")
    assert DataDir.read("last").tables["wav.scp"] == {"s": "s.wav"}
    assert "out of 3" in refusal("subset_data_dir.sh d 4 many")


def test_the_converters_are_filters_that_keep_the_order():
    Path("u").write_text("b-1 b\r\na-1 a\nb-2 b\n")
    spk2utt = run("utt2spk_to_spk2utt.pl u")
    assert spk2utt == "b b-1 b-2\na a-1\n"
    assert run("spk2utt_to_utt2spk.pl", input=spk2utt) == "b-1 b\nb-2 b\na-1 a\n"
    assert "-:2: x is listed already" in refusal("spk2utt_to_utt2spk.pl", input="a x\nb x\n")


def test_a_table_that_an_output_directory_loses_is_backed_up():
    write_dir("in", **GOOD)
    write_dir("out", utt2spk="x y", text="x precious")
    run("subset_data_dir.sh", "in", "2", "out")
    assert not Path("out/text").exists() and Path("out/.backup/text").read_text() == "x precious\n"


def test_fix_completes_the_tables_whose_lines_are_optional():
    write_dir("in", **GOOD, utt2session="a-1 monday", utt2uniq="a-2 a-1")
    fix(Path("in"))
    assert DataDir.read("in").sessions == {"a-1": "monday", "a-2": "monday", "b-1": "s"}
    assert DataDir.read("in").tables["utt2uniq"] == {"a-1": "a-1", "a-2": "a-1", "b-1": "b-1"}


@pytest.mark.parametrize("base", ["corpus/data/d", "corpus"])
@pytest.mark.parametrize("value", ["x.wav", "cat x.wav |"])
@pytest.mark.parametrize(
    ("command", "out"),
    [
        ("combine_data.py out corpus/data/d", "out"),
        ("subset_data_dir.py corpus/data/d 1 out", "out"),
        ("split_data.py corpus/data/d 1", "corpus/data/d/split1/1"),
    ],
)
def test_paths_from_a_directory_or_its_recipe_still_lead_to_the_audio(base, value, command, out):
    samples = write_noise(f"{base}/x.wav")
    write_dir("corpus/data/d", utt2spk="a-1 a", wav_scp=f"a-1 {value}")
    run(command)
    wavs = absolute_table(Path(out, "wav.scp"), DataDir.read(out).tables["wav.scp"])  # As a recipe reads it.
    np.testing.assert_array_equal(read_audio(wavs["a-1"])[0], samples)


def test_a_subset_within_its_recipe_keeps_its_relative_paths_and_combines_with_its_parent():
    write_noise("corpus/x.wav")
    write_dir("corpus/data/d", utt2spk="a-1 a", wav_scp="a-1 x.wav")
    run("subset_data_dir.py corpus/data/d 1 corpus/data/part")
    run("combine_data.py data/both data/d data/part", cwd="corpus")
    assert DataDir.read("corpus/data/both").tables["wav.scp"] == {"a-1": "x.wav"}


def test_one_relative_name_in_two_directories_stays_two_recordings():
    samples = {name: write_noise(f"{name}/x.wav") for name in "ab"}
    for name in "ab":
        write_dir(name, utt2spk=f"{name} {name}", wav_scp=f"{name} x.wav")
    write_noise("c.wav")
    write_dir("c", utt2spk="c c", wav_scp="c c.wav")
    run("combine_data.py out a b c")
    wavs = DataDir.read("out").tables["wav.scp"]
    assert wavs["c"] == "c.wav"
    for name in "ab":
        np.testing.assert_array_equal(read_audio(wavs[name])[0], samples[name])
    write_noise("x.wav")
    assert "relative paths could start from" in refusal("combine_data.py other a b")
