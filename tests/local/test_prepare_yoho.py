import shutil
from collections import Counter

import numpy as np
import pytest

from corpus.voices import speak
from corpus.yoho import read_genders
from sv.errors import InputError
from sv.io.audio import read_audio, wav_bytes
from sv.io.lists.datadir import DataDir
from tests.helpers import attempt, refusal, run
from tests.local.corpora import LOCAL, contents, copy_tree, rows, with_role

PREPARE = LOCAL / "prepare_yoho.py"


@pytest.fixture(scope="module")
def disc(tmp_path_factory):
    root = tmp_path_factory.mktemp("a disc")
    run(LOCAL / "make_yoho_demo.py", "--seconds=0.02", root)
    return root


@pytest.fixture(scope="module")
def data(disc, tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    run(PREPARE, disc, data)
    return data


@pytest.fixture
def copy(disc, tmp_path):
    return copy_tree(disc, tmp_path / "copy")


def test_fifty_speakers_are_evaluated_and_the_other_88_are_anchors_from_one_session(data):
    train, enroll, verify = (DataDir.read(data / name) for name in ("train", "enroll", "verify"))
    assert enroll.genders == verify.genders
    assert Counter(enroll.genders.values()) == {"m": 40, "f": 10}
    anchors = train.subset(with_role(data / "train", "anchors"))
    assert Counter(anchors.genders.values()) == {"m": 68, "f": 20}
    assert len(set(anchors.sessions.values())) == 88
    assert len(anchors.utt2spk) == 88 * 2


def test_the_ubm_has_all_enrolment_audio_and_nothing_else_learns_from_evaluation_speakers(data):
    train, enroll = DataDir.read(data / "train"), DataDir.read(data / "enroll")
    assert len(with_role(data / "train", "ubm")) == 138 * 4 * 2
    assert all("/enroll/" in value for value in train.tables["wav.scp"].values())
    assert {train.tables["utt2roles"][utt] for utt in enroll.utt2spk} == {"ubm"}


def test_every_model_meets_every_test_and_targets_follow_the_folders(data):
    wavs = DataDir.read(data / "verify").tables["wav.scp"]
    trials = rows(data / "verify/trials")
    assert len({(model, utt) for model, utt, *_ in trials}) == len(trials) == 50 * len(wavs)
    assert all((label == "target") == (f"/verify/{model}/" in wavs[utt]) for model, utt, label, *_ in trials)


def test_sphere_named_wav_is_read_through_wav_scp(data):
    verify = DataDir.read(data / "verify")
    utt, value = next(iter(verify.tables["wav.scp"].items()))
    speaker = verify.utt2spk[utt]
    takes = [speak(speaker, verify.genders[speaker], "verify 1", 0.02, take=take) for take in (0, 1)]
    assert any(np.array_equal(read_audio(value)[0], take) for take in takes)


def test_another_seed_draws_other_speakers(disc, data, tmp_path):
    run(PREPARE, "--seed=1", disc, tmp_path)
    assert len({*DataDir.read(tmp_path / "enroll").genders} & {*DataDir.read(data / "enroll").genders}) < 35


def test_an_upper_case_copy_in_a_subfolder_with_stray_files_gives_the_same_lists(disc, data, tmp_path):
    root = copy_tree(disc, tmp_path / "copy/CD 1", str.upper)
    (root / "ENROLL/101/1/._35_72_41.WAV").write_text("left by a Mac")
    (root / "loop").symlink_to(root)
    run(PREPARE, root.parent, tmp_path / "data")
    assert contents(tmp_path / "data", but=["wav.scp"]) == contents(data, but=["wav.scp"])


def test_missing_files_are_reported_and_a_speaker_without_tests_is_not_evaluated(copy, data, tmp_path):
    before = set(DataDir.read(data / "enroll").genders)
    shutil.rmtree(copy / "verify" / min(before))
    result = attempt(PREPARE, copy, tmp_path / "data")
    assert f"1 speakers have fewer than 12 files: {min(before)} has 8" in result.stderr
    after = set(DataDir.read(tmp_path / "data/enroll").genders)
    assert (len(after), before - after) == (50, {min(before)})


def test_a_prompt_may_recur_and_sessions_are_in_numeric_order(copy, data, tmp_path):
    speaker = min(with_role(data / "train", "anchors"))[:3]
    for old, new in [("1", "100"), ("2", "20"), ("3", "30"), ("4", "40")]:
        folder = (copy / "enroll" / speaker / old).rename(copy / "enroll" / speaker / new)
        min(folder.iterdir()).rename(folder / "11_11_11.wav")
    run(PREPARE, copy, tmp_path / "data")
    train = DataDir.read(tmp_path / "data/train")
    assert len(train.spk2utt[speaker]) == 8
    anchors = train.subset(with_role(tmp_path / "data/train", "anchors"))
    assert {anchors.sessions[utt] for utt in anchors.spk2utt[speaker]} == {f"{speaker}-enroll-20"}


def test_two_copies_of_a_phrase_are_refused(disc, copy, tmp_path):
    copy_tree(disc / "verify/101", copy / "backup/verify/101")
    assert "are the same phrase" in refusal(PREPARE, copy, tmp_path / "data")


def test_a_folder_that_is_not_yoho_and_one_with_too_few_speakers_are_refused(copy, tmp_path):
    assert "is not a folder" in refusal(PREPARE, tmp_path / "nowhere", tmp_path / "data")
    assert "is not YOHO" in refusal(PREPARE, copy / "enroll/101", tmp_path / "data")
    shutil.rmtree(copy / "verify")
    assert "only 0 speakers of gender m" in refusal(PREPARE, copy, tmp_path / "data")


def test_a_plain_list_of_genders_stands_in_for_speaker_doc(copy, data, tmp_path):
    (copy / "speaker.doc").write_text("M 101\nF 102\n")
    assert "no gender for 138 speakers (101, 102, 103, ...)" in refusal(PREPARE, copy, tmp_path / "data")
    (copy / "speaker.doc").unlink()
    assert "--spk2gender" in refusal(PREPARE, copy, tmp_path / "data")
    run(PREPARE, f"--spk2gender={data / 'train/spk2gender'}", copy, tmp_path / "data")
    assert contents(tmp_path / "data", but=["wav.scp"]) == contents(data, but=["wav.scp"])


@pytest.mark.parametrize(
    "text",
    [
        b"There are 108 male and 30 female speakers.\n\nID  Sex  Origin\n101 M  Montr\xe9al\n102 F\n",
        b"\xef\xbb\xbf101\tm\r\n102\tf\r\n",
        b'"101","Male"\r"102","Female"\r',
        b"101 M New York     102 F Ohio\n",
    ],
)
def test_genders_are_read_from_any_likely_layout(text, tmp_path):
    (tmp_path / "speaker.doc").write_bytes(text)
    assert read_genders(tmp_path / "speaker.doc") == {"101": "m", "102": "f"}


def test_a_speaker_with_both_genders_is_refused(tmp_path):
    (tmp_path / "speaker.doc").write_text("101 M\n101 F\n")
    with pytest.raises(InputError, match=r"speaker\.doc:2: speaker 101"):
        read_genders(tmp_path / "speaker.doc")


def other_corpus(folder, women=25, segments=False):
    """Speakers with YOHO's own ids, each with four utterances of 25 s."""
    folder.mkdir()
    (folder / "a.wav").write_bytes(wav_bytes(np.ones(25 * 1000, np.float32), 1000))
    genders = {str(101 + i): "f" if i < women else "m" for i in range(100)}
    utt2spk = {f"{speaker}-{i}": speaker for speaker in genders for i in range(4)}
    tables = {"utt2spk": utt2spk, "spk2gender": genders}
    tables["wav.scp"] = dict.fromkeys(genders if segments else utt2spk, "a.wav")
    if segments:
        tables["segments"] = {utt: f"{speaker} 0 {'-1' if utt[-1] == '0' else 25}" for utt, speaker in utt2spk.items()}
    DataDir(tables).write(folder)
    return f"--mismatch-corpus={folder}"


@pytest.mark.parametrize("segments", [False, True])
def test_a_second_corpus_joins_the_ubm_and_gives_88_anchors_of_about_a_minute(disc, tmp_path, segments):
    run(PREPARE, other_corpus(tmp_path / "other", segments=segments), disc, tmp_path / "data")
    train = DataDir.read(tmp_path / "data/train")
    assert len(train.spk2utt) == 138 + 100
    assert len(with_role(tmp_path / "data/train", "ubm")) == 138 * 8 + 400
    anchors = train.subset(with_role(tmp_path / "data/train", "mismatched"))
    assert Counter(anchors.genders.values()) == {"m": 68, "f": 20}
    assert {len(utts) for utts in anchors.spk2utt.values()} == {3}
    assert {anchors.tables["wav.scp"][anchors.recording(utt)] for utt in anchors.utt2spk} == {
        str(tmp_path / "other/a.wav")
    }


def test_a_second_corpus_with_too_few_women_or_no_genders_is_refused(disc, tmp_path):
    option = other_corpus(tmp_path / "other", women=19)
    assert "has 19 speakers of gender f, and 20 are needed" in refusal(PREPARE, option, disc, tmp_path / "data")
    (tmp_path / "other/spk2gender").unlink()
    assert "spk2gender" in refusal(PREPARE, option, disc, tmp_path / "data")


def test_a_second_corpus_that_holds_test_audio_is_refused(disc, data, tmp_path):
    option = other_corpus(tmp_path / "other")
    tested = min(DataDir.read(data / "verify").utt2spk)
    shutil.copy(disc / "verify" / tested[:3] / "1" / f"{tested[-8:]}.wav", tmp_path / "other/a.wav")
    assert f"of the tests ({tested}" in refusal(PREPARE, option, disc, tmp_path / "data")
