import json
import os
import shutil

import numpy as np
import pytest

from sv import daily
from sv.daily import index as index_module
from sv.daily.index import search_vector
from sv.daily.sources import Source
from sv.diarisation.voices import Voice, find_voices
from sv.errors import InputError
from sv.io.audio import read_audio, wav_bytes
from sv.recording import Recording
from sv.scoring.calibration import Calibration
from sv.scoring.hits import hit_threshold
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
    rows = [
        line.split("\t") for line in run("search_recordings.py", "--all", SYSTEM, "index", audio("fay-0")).splitlines()
    ]
    assert {key for key, *_ in rows[:2]} == {"calls/fay/1.wav", r"calls/fay/a\tb.wav"}
    assert len(rows) == 8 and rows == sorted(rows, key=lambda row: -float(row[2]))


def test_a_hit_has_the_llr_of_verification_by_audio_or_by_name_though_the_audio_is_gone(system, store, archive, here):
    assert daily.build_index(system, "index", "calls") == {}
    daily.enroll(system, store, "fay", audio("fay-0"), daily.EnrollSettings(replace=True))
    index, settings = daily.Index("index"), daily.SearchSettings(top=3, rescore=8, all=True)
    expected = {str(f.relative_to(here)): daily.verify(system, store, "fay", f).llr for f in here.glob("calls/*/*")}
    shutil.rmtree("calls")
    by_name = daily.search_speaker(system, index, store, "fay", settings)
    for hits in daily.search(system, index, audio("fay-0"), settings), by_name:
        assert [hit.key for hit in hits] == sorted(expected, key=expected.get, reverse=True)[:3]
        assert [hit.llr for hit in hits] == pytest.approx([expected[hit.key] for hit in hits], abs=0.01)
    printed = run("search_recordings.py", "--speakers=speakers", "--all", "--top=3", SYSTEM, "index", "fay")
    assert printed.splitlines() == [hit.serialise() for hit in by_name]
    assert "is not enrolled" in refusal("search_recordings.py", "--speakers=speakers", SYSTEM, "index", "nobody")
    with pytest.raises(InputError, match="cannot be searched by name"):
        daily.search_speaker(system, daily.Index(STORED / "index"), store, "fay")


def test_only_likely_hits_are_shown_so_an_absent_speaker_finds_nothing(archive):
    system, query = daily.System(SYSTEM), audio("fay-0")
    calibrations = system.parts["f"].calibrations  # This tiny system's LLRs are raised to where a real one's lie.
    daily.build_index(system, "index", "calls")
    llrs = [hit.llr for hit in daily.search(system, daily.Index("index"), query, daily.SearchSettings(all=True))]
    fusion, between = calibrations["fusion"], (llrs[1] + llrs[2]) / 2
    calibrations["fusion"] = Calibration(fusion.weights, fusion.offset + np.log(200) - between)
    assert {hit.key for hit in daily.search(system, daily.Index("index"), query)} == {
        f"calls/fay/{n}.wav" for n in (1, 2)
    }
    shutil.rmtree("calls/fay")
    daily.build_index(system, "index", "calls", prune=True)
    assert daily.search(system, daily.Index("index"), query) == []


@pytest.mark.parametrize("pretrained", [False, True])
def test_the_threshold_rises_with_the_archive_and_with_its_strangers_but_not_with_the_speaker(pretrained):
    noise = np.random.default_rng(0).normal(size=500)
    assert hit_threshold(3, noise[:3], pretrained) == pytest.approx(np.log(200))
    assert hit_threshold(10**6, noise - 8, pretrained) == pytest.approx(np.log(10**6))
    assert hit_threshold(500, np.r_[noise[:100] - 8, noise[100:] + 12], pretrained) == pytest.approx(np.log(500))
    assert 3 * noise.max() + 2 < hit_threshold(500, np.r_[3 * noise + 2, [25] * 20], pretrained) < 25


def test_each_voice_of_a_call_is_found_with_its_times(system, here, monkeypatch):
    """The turns are given, since this tiny system cannot find them."""
    voices = [Voice([turn], [turn]) for turn in [(0.0, 3.0), (3.0, 6.0), (1.0, 1.5), (7.0, 8.0)]]  # Two say too little.
    monkeypatch.setattr(
        index_module, "find_voices", lambda s, heard: voices if len(heard.samples) > 40000 else find_voices(s, heard)
    )
    samples = np.hstack([read_audio(audio(name))[0] for name in ("milo-1", "fiona-1", "fay-1")])
    (here / "call.wav").write_bytes(wav_bytes(samples, 8000))
    (here / "wav.scp").write_text("call call.wav\n")
    (here / "segments").write_text("late call 3 9\n")
    daily.build_index(system, "index", "scp:wav.scp")
    index, settings = daily.Index("index"), daily.SearchSettings(all=True)
    for name, turns in ("fiona-1", "3.0-6.0"), ("fay-1", "6.0-9.0"):
        best, other = daily.search(system, index, audio(name), settings)
        assert best.serialise().split("\t")[::3] == ["late", turns] and best.similarity > other.similarity
    assert json.loads(best.serialise(as_json=True))["turns"] == [[6, 9]]
    monkeypatch.setattr("sv.diarisation.voices.find_voices", index_module.find_voices)
    monkeypatch.setattr("sv.daily.voices.SHORT_SECONDS", 0)
    with pytest.raises(InputError, match=r"with --voice: voice 1 .* \(0\.0-3\.0\); voice 2 .* \(3\.0-6\.0\)"):
        daily.search(system, index, (samples[24000:] / 32768, 8000))
    best, _ = daily.search(system, index, (samples[24000:] / 32768, 8000), daily.SearchSettings(all=True, voice=2))
    assert (best.turns, best.similarity) == (((6, 9),), pytest.approx(1, abs=1e-3))


def test_a_wav_scp_is_cut_by_its_segments(system, here):
    (here / "both.wav").write_bytes(wav_bytes(np.hstack([read_audio(audio(n))[0] for n in ("fay-1", "milo-1")]), 8000))
    (here / "wav.scp").write_text(f"plain both.wav\ndecoded decode_audio.py both.wav |\npiped cat '{here}/both.wav' |")
    (here / "segments").write_text("a plain 0 3\nb decoded 3 6\nc piped 3 -1\nlate plain 9 12\n")
    assert list(daily.build_index(system, "index", "scp:wav.scp")) == ["late"]
    os.chdir("index")
    hits = daily.search(system, daily.Index("."), audio("milo-1"), daily.SearchSettings(all=True))
    assert [hit.key for hit in hits][2:] == ["a"]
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
    query = search_vector(system, system.listen(audio("fay-0")))
    vectors = np.random.default_rng(0).normal(size=(30000, len(query)))
    vectors[700] = vectors[5] = query
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    write_index(system, here / "index", ((Source(str(n), "", "", -1), vector) for n, vector in enumerate(vectors)))
    hits = daily.search(system, daily.Index("index"), audio("fay-0"), daily.SearchSettings(top=20))
    assert [int(hit.key) for hit in hits] == np.argsort(-(vectors @ query).round(9), kind="stable")[:20].tolist()


@pytest.mark.parametrize("name", ["index.json", "voices.sqlite", "vectors.f32"])
@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: bytes(32) + data[32:]])
def test_a_damaged_index_is_refused(system, here, name, damage):
    daily.build_index(system, "index", audio("fay-1"))
    (here / "index" / name).write_bytes(damage((here / "index" / name).read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        daily.search(system, daily.Index("index"), audio("fay-0"))


@pytest.mark.parametrize("name", ["index.json", "recordings.jsonl", "vectors.f32"])
@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: bytes(32) + data[32:]])
def test_a_damaged_older_index_is_refused(system, here, name, damage):
    path = shutil.copytree(STORED / "index", here / "index") / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        daily.search(system, daily.Index("index"), audio("fay-0"))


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
