import json
import os
import shutil

import numpy as np
import pytest

from sv import daily
from sv.daily.index import search_vector
from sv.daily.sources import Source
from sv.errors import InputError
from sv.io.audio import read_audio, wav_bytes
from sv.recording import Recording
from tests.daily.stored import STORED, SYSTEM, audio, record, write_index
from tests.frontend.signals import tone, white
from tests.helpers import attempt, refusal, run

SPEAKERS = "fay", "fiona", "milo", "mystery"


@pytest.fixture
def archive(here):
    for speaker in SPEAKERS:
        for take in 1, 2:
            record(f"calls/{speaker}/{take}.wav", speaker, take=take)


def test_a_folder_is_indexed_and_its_unusable_files_are_named_and_counted(archive, here):
    (here / "calls/silent.WAV").write_bytes(wav_bytes(np.zeros(16000), 8000))
    (here / "calls/broken.mp3").write_text("text")
    (here / "calls/notes.txt").write_text("text")
    (here / "calls/fay/2.wav").rename(here / "calls/fay/a\tb.wav")
    said = attempt("index_recordings.py", SYSTEM, "index", "calls", here / "calls/milo/../milo/1.wav").stderr
    assert all(words in said for words in ("silent.WAV: no speech", "broken.mp3", "notes.txt", "Done 8 ", "skipped 2"))
    assert (here / "index").stat().st_mode & 0o777 == 0o700
    rows = [line.split("\t") for line in run("search_recordings.py", SYSTEM, "index", audio("fay-0")).splitlines()]
    assert {key for key, _ in rows[:2]} == {"calls/fay/1.wav", r"calls/fay/a\tb.wav"}
    assert len(rows) == 8 and rows == sorted(rows, key=lambda row: -float(row[1]))


def test_rescoring_gives_the_llr_of_verification_from_any_directory(system, store, archive, here):
    assert daily.build_index(system, "index", "calls") == {}
    daily.enroll(system, store, "fay", audio("fay-0"), daily.EnrollSettings(replace=True))
    index, settings = daily.Index("index"), daily.SearchSettings(top=3, rescore=8)
    expected = {str(f.relative_to(here)): daily.verify(system, store, "fay", f).llr for f in here.glob("calls/*/*")}
    os.chdir("calls")
    hits = daily.search(system, index, audio("fay-0"), settings)
    assert [hit.key for hit in hits] == sorted(expected, key=expected.get, reverse=True)[:3]
    assert [hit.llr for hit in hits] == pytest.approx([expected[hit.key] for hit in hits], abs=0.01)
    shutil.rmtree("milo")
    with pytest.raises(InputError, match="cannot rescore calls/milo"):
        daily.search(system, index, audio("fay-0"), settings)


def test_a_wav_scp_is_cut_by_its_segments(system, here):
    (here / "both.wav").write_bytes(wav_bytes(np.hstack([read_audio(audio(n))[0] for n in ("fay-1", "milo-1")]), 8000))
    (here / "wav.scp").write_text(f"plain both.wav\ndecoded decode_audio.py both.wav |\npiped cat '{here}/both.wav' |")
    (here / "segments").write_text("a plain 0 3\nb decoded 3 6\nc piped 3 -1\nlate plain 9 12\n")
    assert list(daily.build_index(system, "index", "scp:wav.scp")) == ["late"]
    os.chdir("index")
    hits = daily.search(system, daily.Index("."), audio("milo-1"), daily.SearchSettings(rescore=3))
    assert [hit.key for hit in hits] == ["b", "c", "a"]
    assert [hit.similarity for hit in hits[:2]] == pytest.approx([1, 1], abs=1e-5)


def test_a_failure_leaves_no_index_and_nothing_is_overwritten(system, here):
    (here / "wav.scp").write_text("a absent.wav\n")
    for folder, source, reason in (
        ("index", "scp:wav.scp", "no usable recording"),
        ("index", "wav.scp", "write scp:wav.scp"),
        ("index", "absent", "no such file or folder"),
        ("wav.scp", audio("fay-1"), "exists already"),
        (here, audio("fay-1"), "exists already"),
    ):
        with pytest.raises(InputError, match=reason):
            daily.build_index(system, folder, source)
    assert os.listdir() == ["wav.scp"]


def test_the_nearest_are_those_of_a_full_sort(system, here):
    vectors = np.random.default_rng(0).normal(size=(1000, 300))
    vectors[700] = vectors[5]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    write_index(system, here / "index", ((Source(str(n), "", "", -1), vector) for n, vector in enumerate(vectors)))
    nearest = daily.Index("index").nearest(vectors[5].astype(np.float32), 20)
    expected = sorted(range(1000), key=lambda row: -round(vectors[row] @ vectors[5], 9))[:20]
    assert [int(match.source.key) for match in nearest[2:]] == expected[2:]
    assert {match.source.key for match in nearest[:2]} == {"5", "700"}
    np.testing.assert_allclose([match.vector for match in nearest[2:]], vectors[expected[2:]], atol=1e-7)


@pytest.mark.parametrize("name", ["index.json", "recordings.jsonl", "vectors.f32"])
@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: bytes(32) + data[32:]])
def test_a_damaged_index_is_refused(system, here, name, damage):
    path = shutil.copytree(STORED / "index", here / "index") / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        daily.search(system, daily.Index("index"), audio("fay-0"))


def test_a_recording_replaced_since_indexing_is_not_rescored(system, archive):
    run("index_recordings.py", SYSTEM, "index", "calls")
    shutil.copy("calls/milo/1.wav", "calls/fay/1.wav")
    assert "changed since it was indexed" in refusal(
        "search_recordings.py", "--rescore=8", SYSTEM, "index", audio("fay-0")
    )


def test_the_stored_version_1_index_rescores_until_its_audio_changes(system, here):
    folder = shutil.copytree(STORED / "index", here / "index")
    keys = [json.loads(line)[0] for line in (folder / "recordings.jsonl").read_text().splitlines()]
    sources = [Source(key, str(shutil.copy(audio(key), here)), "", -1) for key in keys]
    (folder / "recordings.jsonl").write_text("".join(f"{json.dumps(source)}\n" for source in sources))
    arguments = system, daily.Index(folder), audio("fay-0"), daily.SearchSettings(rescore=4)
    assert [hit.key for hit in daily.search(*arguments)][:1] == ["fay-1"]
    record("fay-1.wav", "fay", take=7)
    with pytest.raises(InputError, match="fay-1: its audio has changed"):
        daily.search(*arguments)


def test_an_index_of_everything_loud_rescores_the_speech_alone(system, here, caplog):
    beep = np.pad(tone(1, 9000), 2000) + white(1.5, 3)
    recordings = {"beep": beep, "call": np.r_[beep, read_audio(audio("fay-1"))[0]]}
    entries = []
    for key, samples in recordings.items():
        (here / key).write_bytes(wav_bytes(samples, 8000))
        features = system.hear(Recording.read(here / key), speech_only=False)
        entries.append((Source(key, str(here / key), "", -1), search_vector(system, features)))
    write_index(system, here / "index", entries)
    hits = daily.search(system, daily.Index("index"), audio("fay-0"), daily.SearchSettings(rescore=2))
    assert [hit.key for hit in hits] == ["call"] and "Leaving out beep: no speech" in caplog.text
