"""What an enrolment refuses and says, and its single recordings."""

import numpy as np
import pytest

from sv import daily
from sv.errors import InputError
from sv.io.kaldi.tables import read_arrays
from sv.scoring.calibration import Calibration
from tests.daily.stored import SYSTEM, audio, record
from tests.helpers import refusal, run

FEMALE, EXTEND = daily.EnrollSettings(gender="f"), daily.EnrollSettings(extend=True)


@pytest.fixture
def confident(system, monkeypatch):
    """The tiny system's LLRs, moved to where a real one's lie."""
    fusion = system.parts["f"].calibrations["fusion"]
    scaled = Calibration(tuple(8 * np.array(fusion.weights)), 8 * fusion.offset - 20)
    monkeypatch.setitem(system.parts["f"].calibrations, "fusion", scaled)
    return system


def test_a_recording_of_another_voice_is_named_and_refused_unless_forced(confident, here):
    store, own = daily.Store("new"), [record(f"{take}.wav", "fay", take=take) for take in (1, 2, 3)]
    with pytest.raises(InputError, match=r"fiona-1\.wav is plainly not the voice of .*\d\.wav.*--force"):
        daily.enroll(confident, store, "fay", [*own, audio("fiona-1")], FEMALE)
    assert not (here / "new").exists()
    daily.enroll(confident, store, "fay", own, FEMALE)
    strangers = [record(f"other{take}.wav", "fiona", take=take) for take in range(4)]
    with pytest.raises(InputError, match=r"other\d\.wav is plainly not"):  # They agree, and outnumber her own.
        daily.enroll(confident, store, "fay", strangers, EXTEND)
    assert daily.enroll(confident, store, "fay", audio("fay-0"), EXTEND).recordings == 4
    assert (
        daily.enroll(confident, store, "fay", strangers, daily.EnrollSettings(extend=True, force=True)).recordings == 8
    )


def test_too_little_speech_is_mentioned_until_there_is_enough(system, here, caplog):
    store = daily.Store("new")
    (warning,) = daily.enroll(system, store, "fay", record("short.wav", "fay")).warnings
    assert "too little for good decisions" in warning and warning in caplog.text
    assert daily.enroll(system, store, "fay", record("long.wav", "fay", 12, take=2), EXTEND).warnings == []


def test_a_voice_that_identification_knows_under_another_name_is_mentioned(system, store, monkeypatch):
    lenient = daily.DecisionSettings(p_target=0.1)  # The tiny system reaches no default threshold.
    monkeypatch.setattr("sv.daily.enrolling.DecisionSettings", lambda **_: lenient)

    def warnings(name, file, *settings):
        return " ".join(daily.enroll(system, store, name, audio(file), *settings).warnings)

    assert "enrolled already" not in warnings("milo", "milo-1", EXTEND) + warnings("new", "mystery-1")
    assert "enrolled already, as 'milo'" in warnings("again", "milo-0")


def test_removing_a_recording_gives_the_speaker_who_never_had_it(system, store):
    files = [record(f"{take}.wav", "fay", take=take) for take in (1, 2, 3)]
    daily.enroll(system, store, "all", files)
    daily.enroll(system, store, "one", files[0])
    rows = [line.split("\t") for line in run("list_speakers.py", "speakers", "all").splitlines()]
    assert [row[2] for row in rows] == files
    run("remove_recording.py", SYSTEM, "speakers", "all", rows[1][0])
    assert daily.remove_recording(system, store, "all", "3.wav").recordings == 1
    assert len({daily.verify(system, store, name, audio("fay-1")).llr for name in ("all", "one")}) == 1
    assert b"3.wav" not in (store.folder / "speakers.sqlite").read_bytes()
    assert "has 0 recordings called" in refusal("remove_recording.py", SYSTEM, "speakers", "all", "3.wav")
    assert "only recording" in refusal("remove_recording.py", SYSTEM, "speakers", "all", "1.wav")


def test_a_recording_of_an_earlier_store_is_listed_without_a_file_and_removed_by_its_id(system, store):
    (old,) = store.recordings("fay")
    daily.enroll(system, store, "fay", audio("fay-1"), EXTEND)
    assert old.file == "" and old in store.recordings("fay")
    daily.remove_recording(system, store, "fay", old.id)
    assert [each.file for each in store.recordings("fay")] == [str(audio("fay-1"))]


def test_a_stores_vectors_are_exported_privately_under_keys_that_kaldi_takes(system, store, here):
    daily.enroll(system, store, "Zoë Q", audio("fay-1"))
    run("export_vectors.py", SYSTEM, "speakers", "ark,scp:vectors.ark,vectors.scp")
    table = dict(read_arrays("scp:vectors.scp"))
    assert [key.rpartition("-")[0] for key in table] == ["Zo%C3%AB%20Q", "fay", "fiona", "milo"]
    assert np.array_equal(next(iter(table.values())), daily.embed(system, audio("fay-1")))
    assert not (here / "vectors.ark").stat().st_mode & 0o077
    assert "it has svm, mvn" in refusal("export_vectors.py", "--stream=x", SYSTEM, "speakers", "ark:other.ark")
