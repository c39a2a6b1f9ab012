import shutil
from pathlib import Path

import pytest

from corpus import custom
from sv.datatools.relative_paths import absolute_table
from sv.datatools.validate import ValidateSettings, validate
from sv.errors import InputError
from sv.io.audio import read_audio
from sv.io.lists.datadir import DataDir
from tests.datatools.folders import contents, write_dir, write_noise
from tests.helpers import ROOT, run

SETS = {"train": "n1 n,n2 n,o1 o", "enroll": "x b,y a,z c", "test": "t1 a,t2 b,t3 b"}
TRIALS = "a t1 target\nb t1 nontarget\nb t2 target\n"
DATA = Path("my recipe/data")


@pytest.fixture(autouse=True)
def recipe(here):
    """A Kaldi recipe's folder with relative paths, and ids that have no speaker prefix."""
    for name, utt2spk in SETS.items():
        utts = [line.split()[0] for line in utt2spk.split(",")]
        write_dir(DATA / name, utt2spk=utt2spk, wav_scp=",".join(f"{utt} wav/{utt}.wav" for utt in utts))
        for utt in utts:
            write_noise(f"my recipe/wav/{utt}.wav")


def add_features():
    Path("my recipe/f.ark").touch()
    for name in SETS:
        lines = ",".join(f"{utt} f.ark:{int(utt, 36)}[0:9]" for utt in DataDir.read(DATA / name).utt2spk)
        write_dir(DATA / name, feats_scp=lines, vad_scp=lines)


def prepared(trials=TRIALS, sets=tuple(SETS), out="out", **settings):
    Path("trials").write_text(trials)
    train, enroll, test = (DATA / name for name in sets)
    custom.prepare(train, [custom.TestSet(enroll, test, Path("trials"))], Path(out), custom.CustomSettings(**settings))
    for name in SETS:
        validate(Path(out, name), ValidateSettings(no_feats=True, no_text=True, no_wav=True, no_spk_sort=True))
    return [DataDir.read(Path(out, name)) for name in SETS]


def test_the_users_ids_are_kept_and_their_directories_untouched(here):
    Path("trials").write_bytes(TRIALS.replace("\n", "\r\n").encode())
    (DATA / "train/text").write_bytes(b"n1 caf\xe9\n")
    before = contents("my recipe")
    run(ROOT / "local/prepare_custom.py", *(DATA / name for name in SETS), "trials", "out")
    assert contents("my recipe") == before
    out = contents("out")
    assert (out["test2enroll"], out["test/trials"]) == (b"test enroll\n", TRIALS.encode())
    assert (out["enroll/spk2utt"], out["test/utt2spk"]) == (b"a y\nb x\nc z\n", b"t1 a\nt2 b\n")
    assert DataDir.read("out/test").tables["wav.scp"]["t1"] == str(here / "my recipe/wav/t1.wav")
    assert "enroll/per_utterance" not in out


def test_unlabelled_trials_keyed_by_utterance():
    _, enroll, _ = prepared("x t1\ny t1\n")
    assert list(enroll.utt2spk) == ["x", "y"]
    assert Path("out/enroll/per_utterance").exists()
    assert Path("out/test/trials").read_text() == "x t1\ny t1\n"
    prepared()
    assert not Path("out/enroll/per_utterance").exists()


def test_a_voxceleb_list_over_one_directory_keeps_its_spelling():
    write_dir(
        DATA / "vox", utt2spk="i-v-1 i,i-w-1 i,j-v-1 j", wav_scp="i-v-1 wav/x.wav,i-w-1 wav/y.wav,j-v-1 wav/z.wav"
    )
    _, enroll, test = prepared("1 i/v/1.wav i/w/1.wav\n0 i/w/1.wav j/v/1.wav\n", ["train", "vox", "vox"])
    assert Path("out/test/trials").read_text() == "i/v/1.wav i/w/1.wav target\ni/w/1.wav j/v/1.wav nontarget\n"
    assert enroll.utt2spk == {"i/v/1.wav": "i", "i/w/1.wav": "i"}
    assert test.tables["wav.scp"]["j/v/1.wav"].endswith("wav/z.wav")


@pytest.mark.parametrize(("label", "per_utterance"), [("target", True), ("nontarget", False)])
def test_utterances_that_are_their_own_speakers_are_told_apart_by_the_labels(label, per_utterance):
    write_dir(DATA / "enroll", utt2spk="x x,y y,z z")
    prepared(f"x t1 target\ny t1 {label}\n")
    assert Path("out/enroll/per_utterance").exists() == per_utterance


def test_segments_get_real_ends_and_their_own_channels():
    sides = write_noise("my recipe/call.wav", channels=2).T.tolist()
    write_dir(DATA / "train", utt2spk="n1 n", segments="n1 r 0 -1 0", wav_scp="r call.wav")
    write_dir(DATA / "test", segments="t1 r 0.5 -1 1,t2 r 0 0.5", wav_scp="r call.wav")
    train, _, test = prepared(sets=["train", "train", "test"], trials="n t1\nn t2\n", channel=1)
    assert test.tables["segments"] == {"t1": "r-1 0.5 2.0", "t2": "r-1 0 0.5"}
    assert [read_audio(*data.tables["wav.scp"].values())[0].tolist() for data in (train, test)] == sides


def test_audio_is_preferred_and_features_serve_without_it(here):
    add_features()
    assert sorted(prepared()[0].tables) == ["utt2spk", "wav.scp"]
    assert sorted(prepared(use_feats=True)[0].tables) == ["feats.scp", "utt2spk", "vad.scp"]
    (DATA / "enroll/wav.scp").unlink()
    write_dir(DATA / "train", segments="n1 r 0 1,n2 r 1 -1,o1 q 0 1")
    train = prepared()[0]
    assert train.tables["feats.scp"]["n1"] == f"{here}/my recipe/f.ark:829[0:9]"
    assert train.sessions == {"n1": "r", "n2": "r", "o1": "q"}
    (DATA / "test/vad.scp").unlink()
    with pytest.raises(InputError, match=r"missing: .*enroll/wav.scp, .*test/vad.scp"):
        prepared()


def test_genders_are_used_only_if_all_have_them():
    write_dir(DATA / "train", spk2gender="n m,o F")
    write_dir(DATA / "enroll", spk2gender="a m,b m,c f")
    assert [data.genders for data in prepared()] == [{}, {}, {}]
    write_dir(DATA / "test", spk2gender="a m,b m")
    assert prepared()[0].genders == {"n": "m", "o": "f"}


@pytest.mark.parametrize(
    ("trials", "message"),
    [
        ("a t1\na t8\nb t9\n", "2 of the 3 tests in the trials are not utterances in .*test/utt2spk: t8, t9"),
        ("a t1\nb t1\nd t1\n", "1 of the 3 models in the trials are not speakers in .*enroll/utt2spk: d"),
        ("x t1\ny t1\na t1\n", "1 of the 3 models in the trials are not utterances"),
        ("a t1\nb t1.wav\n", "both t1 and t1.wav"),
    ],
)
def test_ids_that_name_nothing_are_counted(trials, message):
    with pytest.raises(InputError, match=message):
        prepared(trials)
    assert not Path("out").exists()


def test_an_utterance_without_audio_is_named():
    write_dir(DATA / "train", wav_scp="n1 wav/n1.wav")
    with pytest.raises(InputError, match=r"wav.scp has nothing for 2 utterances: n2, o1"):
        prepared()


@pytest.mark.parametrize(
    "tables",
    [
        {"wav_scp": "n wav/t1.wav"},
        {"wav_scp": "n copy.wav"},
        {"wav_scp": "n sph2pipe -f wav -p -c 1 wav/t1.wav |"},
        {"wav_scp": "r wav/t1.wav", "segments": "n r 1.5 -1"},
        {"wav_scp": "n wav/n1.wav", "utt2uniq": "n t1"},
        {"wav_scp": "t1 cat wav/t1.wav |", "utt2spk": "t1 a"},
    ],
)
def test_training_on_test_audio_is_refused(tables):
    shutil.copy("my recipe/wav/t1.wav", "my recipe/copy.wav")
    write_dir(DATA / "train", **{"utt2spk": "n n"} | tables)
    with pytest.raises(InputError, match="1 training utterances are also test audio"):
        prepared()


def test_a_shared_id_or_recording_is_not_shared_audio():
    write_dir(DATA / "train", utt2spk="t1 n,t3 b", segments="t1 r 0 1,t3 q 0 1", wav_scp="r wav/n1.wav,q wav/t1.wav")
    write_dir(DATA / "test", segments="t1 q 1 1.5,t2 q 1.5 2,t3 q 0 1", wav_scp="q wav/t1.wav")
    assert list(prepared()[0].utt2spk) == ["t1", "t3"]


@pytest.mark.parametrize("use_feats", [False, True])
@pytest.mark.parametrize("model", ["b", "t2"])
def test_a_test_enrolled_for_its_model_is_refused(model, use_feats):
    add_features()
    with pytest.raises(InputError, match=f"in 1 trials the test audio is part of the model's enrolment: {model} t2"):
        prepared(f"{model} t1\n{model} t2\n", ["train", "test", "test"], use_feats=use_feats)


def test_the_users_directories_are_never_the_output():
    write_dir("other/train", utt2spk="precious p")
    before = contents(".")
    for out in [DATA, DATA / "train/work", "other"]:
        with pytest.raises(InputError, match="choose another work directory"):
            prepared(out=out)
    assert contents(".") == before | {"trials": TRIALS.encode()}


@pytest.mark.parametrize("base", [".", "my recipe", DATA / "train"])
@pytest.mark.parametrize(
    "value", ["a b.wav", "sph2pipe -f wav 'a b.wav' |", "cat < a\\ b.wav | cat |", "cat a*b.wav side |"]
)
def test_relative_paths_hold_from_any_directory(here, monkeypatch, base, value):
    samples = write_noise(Path(base, "a b.wav"))
    Path(base, "side").touch()
    table = absolute_table(DATA / "train/wav.scp", {"u": value})
    monkeypatch.chdir(DATA / "test")
    assert read_audio(table["u"])[0].tolist() == samples.tolist()


@pytest.mark.parametrize(
    "option",
    [
        "--additive-signals='wav/n1.wav,wav/n2.wav'",
        "--additive-signals='a b.wav,a b.wav'",
        "--additive-signals='wav-reverberate --duration=9 \"a b.wav\" - |,cat /dev/null |'",
        '--impulse-response="sox wav/n1.wav -r 8000 -t wav - |"',
        "--additive-signals=wav/n1.wav:44",
        "ark:wav/n1.wav",
    ],
)
def test_relative_paths_are_seen_inside_the_options_of_a_command(here, option):
    write_noise("my recipe/a b.wav")
    value = f"wav-reverberate {option} /corpus/a.wav - |"
    assert absolute_table(DATA / "train/wav.scp", {"u": value}) == {"u": f"cd '{here}/my recipe' && {value}"}


def test_relative_paths_with_two_meanings_or_none_are_refused():
    write_noise("wav/n1.wav")
    with pytest.raises(InputError, match="could start from"):
        prepared()
    shutil.rmtree("wav")
    Path("wav").symlink_to("my recipe/wav")
    prepared()
    shutil.rmtree("my recipe/wav")
    with pytest.raises(InputError, match="lead to no file"):
        prepared()


def test_enrolment_audio_may_be_training_audio_only_under_the_same_speaker():
    write_dir(DATA / "train", utt2spk="n1 b", wav_scp="n1 wav/x.wav")
    prepared()
    assert Path("out/notes").read_text().startswith("1 test speakers are also training speakers")
    write_dir(DATA / "train", utt2spk="n1 n")
    with pytest.raises(InputError, match="their own impostors: n and b"):
        prepared()


def test_copies_join_their_originals_session_and_one_stands_for_an_absent_original():
    write_dir(DATA / "train", utt2uniq="n1 gone,n2 gone")
    write_dir(DATA / "enroll", utt2uniq="y x")
    train, enroll, _ = prepared("y t1\nx t1\n")
    assert train.sessions == train.tables["utt2uniq"] == {"n1": "n1", "n2": "n1", "o1": "o1"}
    assert enroll.sessions == {"x": "x", "y": "x"} and "utt2uniq" not in enroll.tables
