"""Adapting the stored synthetic system to voices that all come through one odd channel."""

from pathlib import Path

import numpy as np
import pytest

from corpus.voices import speak
from sv import daily
from sv.daily import adaptation
from sv.errors import InputError
from sv.io.audio import read_audio, wav_bytes
from sv.scoring.calibration import Calibration
from sv.scoring.voices import count_voices, group_voices
from tests.daily.stored import STORED, SYSTEM, audio
from tests.helpers import refusal, run


def record(folder, speaker, session):
    samples = speak(speaker, speaker[0], session, 2.5)
    (path := Path(folder, speaker, f"{session}.wav")).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(wav_bytes(np.convolve(samples, [0.4, 0.5, 0.1, -0.2], "same"), 8000))
    return path


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pool")
    for speaker in (f"{gender}-local{number}" for gender in "fm" for number in range(12)):
        for session in range(2):
            record(folder / "audio", speaker, session)
    run("make_data_dir.py", folder / "audio", folder / "data")
    (folder / "data/spk2gender").write_text("".join(f"{path.name} {path.name[0]}\n" for path in folder.glob("audio/*")))
    return folder


@pytest.mark.parametrize("source", ["audio", "data"])
def test_impostors_score_lower_and_stores_and_indexes_work_with_both_systems(system, store, pool, monkeypatch, source):
    monkeypatch.setattr(adaptation, "MIN_RECORDINGS", 10)
    monkeypatch.setattr(adaptation, "MIN_SPEAKERS", 5)
    adapted = daily.adapt(system, pool / source, "adapted", daily.AdaptSettings(min_speech=0))
    assert adapted.id != system.id and str(pool).encode() not in b"".join(
        p.read_bytes() for p in Path("adapted").rglob("*.*")
    )
    assert (adapted.parts["f"].calibrations["fusion"] == system.parts["f"].calibrations["fusion"]) == (
        source == "audio"
    )

    names = [f"f-new{number}" for number in range(4)]
    for name, enrolling in zip(names, [system, adapted] * 2, strict=True):
        daily.enroll(enrolling, store, name, record("new", name, 0), daily.EnrollSettings(gender="f"))
    tests = [record("new", name, 1) for name in names]
    before, after = (
        np.array([[daily.verify(s, store, n, test).llr for test in tests] for n in names]) for s in (system, adapted)
    )
    impostors = ~np.eye(4, dtype=bool)
    assert (
        after[impostors].mean() < min(0, before[impostors].mean() - 0.5)
        and np.diag(after).mean() > after[impostors].mean()
    )
    # The people in the adaptation audio serve as strangers, but only for a speaker who was recorded like them.
    alone = daily.Store("alone")
    daily.enroll(system, alone, "like", record("new", names[0], 0), daily.EnrollSettings(gender="f"))
    clipped = np.clip(30 * speak("f-clipped", "f", 0, 2.5), -3000, 3000).astype(np.int16)
    daily.enroll(system, alone, "unlike", (clipped, 8000), daily.EnrollSettings(gender="f"))
    cases = (system, "like"), (adapted, "like"), (adapted, "unlike")
    assert [daily.verify(s, alone, name, tests[0]).threshold < np.inf for s, name in cases] == [False, True, False]
    hits = [daily.search(each, daily.Index(STORED / "index"), audio("fay-0")) for each in (system, adapted)]
    assert [hit.key for hit in hits[0]] == [hit.key for hit in hits[1]]
    assert [hit.similarity for hit in hits[0]] == pytest.approx([hit.similarity for hit in hits[1]], abs=1e-5)
    assert not any(path.stat().st_mode & 0o077 for path in [Path("adapted"), *Path("adapted").rglob("*")])


def test_too_little_audio_is_refused_with_the_amount_needed_and_copies_do_not_add_to_it(system, pool, here):
    for number in range(70):
        Path(f"{number}.wav").write_bytes(wav_bytes(read_audio(audio("fay-0"))[0] * (1 - number / 100), 8000))
    with pytest.raises(InputError, match=r"at least 60 usable recordings of gender f.*there are 1$"):
        daily.adapt(system, here, "adapted")
    assert "at least 60" in refusal("adapt_system.py", SYSTEM, pool / "data", "adapted")
    assert not list(here.glob("*adapted*"))


def test_recordings_are_grouped_by_voice_whatever_each_adds_to_all_its_scores():
    random, speakers = np.random.default_rng(0), np.arange(60) // 3
    scores = 15 + random.normal(0, 3, 60) + random.normal(0, 3, (60, 1)) + random.normal(size=(60, 60))
    groups = group_voices(scores + 6 * np.equal.outer(speakers, speakers))
    assert np.array_equal(np.equal.outer(groups, groups), np.equal.outer(speakers, speakers))


@pytest.mark.parametrize("labelled", [False, True])
def test_many_recordings_of_few_people_are_refused_whatever_their_labels_say(here, labelled):
    for number in range(64):
        (path := Path(f"audio/f{number // 2}/{number}.wav")).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(wav_bytes(speak(f"f-local{number % 2}", "f", 0, 3, take=number), 8000))
    run("make_data_dir.py", "audio", "data")
    system = daily.System(STORED.with_name("daily_v3") / "system")
    calibrations = system.parts["all"].calibrations  # This tiny system's LLRs are raised to where a real one's lie.
    calibrations["fusion"] = Calibration(calibrations["fusion"].weights, calibrations["fusion"].offset + 8)
    with pytest.raises(InputError, match=r"20 or more different people, but these recordings sound like about [1-5];"):
        daily.adapt(system, "data" if labelled else "audio", "new")


@pytest.mark.parametrize("people", [1, 3, 10, 25])
def test_voices_are_counted_whatever_the_scale_and_the_offset_of_the_scores(people):
    random, speakers = np.random.default_rng(0), np.arange(150) % people
    scores = 40 + 3 * (random.normal(size=(150, 150)) + 8 * np.equal.outer(speakers, speakers))
    assert count_voices(scores) == pytest.approx(people, rel=0.35)  # The count of pairs varies by a tenth.
