"""cluster_recordings.py and check_labels.py, on synthetic voices, which this tiny system finds much alike."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from sv import daily
from sv.daily import adaptation
from sv.daily import grouping as daily_grouping
from sv.scoring import grouping
from tests.daily.stored import STORED, SYSTEM, audio, record
from tests.helpers import attempt, refusal, run

ONE_PART = STORED.with_name("daily_v3") / "system"
PEOPLE = [f"{gender}{number}" for gender in "fm" for number in range(8)]
TRUTH = {f"{person}-{take}": person for person in PEOPLE for take in range(4)}


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pool")
    for utt, person in TRUTH.items():
        record(folder / f"{utt}.wav", person, 6, take=int(utt[-1]))
    return folder


def write_data(pool, utt2spk):
    Path("data").mkdir()
    Path("data/wav.scp").write_text("".join(f"{utt} {pool}/{utt}.wav\n" for utt in utt2spk))
    Path("data/utt2spk").write_text("".join(f"{utt} {speaker}\n" for utt, speaker in utt2spk.items()))


def test_a_wav_scp_gets_a_sorted_utt2spk_without_its_unusable_recordings(pool, here):
    write_data(pool, dict(reversed(TRUTH.items())) | {"absent": ""})
    done = attempt("cluster_recordings.py", "--similarity=1.6", SYSTEM, "scp:data/wav.scp")
    utt2spk = dict(map(str.split, done.stdout.splitlines()))
    assert done.returncode == 0 and "Skipping absent" in done.stderr and list(utt2spk) == list(TRUTH)
    assert adjusted_rand_score(list(TRUTH.values()), list(utt2spk.values())) > 0.5  # Chance gives 0.


def test_the_long_vectors_of_a_large_archive_are_cut_down_and_keep_their_keys(system, pool, monkeypatch):
    monkeypatch.setattr(grouping, "SAMPLE", 32)
    monkeypatch.setattr(daily_grouping, "_MAX_DIM", 30)
    utt2spk = daily.cluster(system, pool, daily.ClusterSettings(similarity=2))
    assert [Path(key).stem for key in utt2spk] == list(TRUTH)
    assert adjusted_rand_score(list(TRUTH.values()), list(utt2spk.values())) > 0.5
    sizes = np.unique(list(utt2spk.values()), return_counts=True)[1].tolist()
    assert sizes == sorted(sizes, reverse=True)


def test_one_recording_is_one_speaker_and_none_is_an_error(here):
    printed = run("cluster_recordings.py", "--json", SYSTEM, audio("fay-0"))
    assert json.loads(printed) == {"key": str(audio("fay-0")), "speaker": "speaker1"}
    Path("empty").mkdir()
    for tool, reason in ("cluster_recordings.py", "no usable recording"), ("check_labels.py", "has no utt2spk"):
        assert reason in refusal(tool, SYSTEM, "empty") and attempt(tool, SYSTEM, "empty").returncode == 2


def test_a_wrong_label_and_a_second_id_head_the_list(pool, here):
    write_data(pool, TRUTH | {"f0-0": "m0", "m1-2": "twin", "m1-3": "twin"})
    rows = [line.split("\t") for line in run("check_labels.py", SYSTEM, "data").splitlines()]
    assert rows == sorted(rows, key=lambda row: -float(row[0]))
    assert sorted(row[1:] for row in rows[:2]) == [["speaker", "twin", "twin", "m1"], ["utterance", "f0-0", "m0", "f0"]]


def test_adapting_leaves_out_what_is_plainly_mislabelled(pool, here, monkeypatch):
    write_data(pool, TRUTH | {"f0-0": "m0", "m1-2": "twin", "m1-3": "twin"})
    monkeypatch.setattr(adaptation, "MIN_RECORDINGS", 10)
    monkeypatch.setattr(adaptation, "MIN_SPEAKERS", 5)
    calibrated, calibrations = {}, adaptation._calibrations
    monkeypatch.setattr(
        adaptation, "_calibrations", lambda *a: calibrated.update(a[2].data.utt2spk) or calibrations(*a)
    )
    daily.adapt(daily.System(ONE_PART), "data", "adapted")
    assert calibrated.items() <= TRUTH.items() and len(calibrated) > 50
