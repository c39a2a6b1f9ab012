"""Bringing an index up to date."""

import json
import os
import shutil
import sqlite3
import struct
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sv import daily
from sv.daily import index as index_module
from sv.daily.catalogue import Catalogue
from sv.daily.index import search_vector
from sv.daily.sources import Source, SourceReader
from sv.errors import InputError
from sv.io.audio import read_audio, wav_bytes
from tests.daily.stored import STORED, SYSTEM, audio, write_index
from tests.helpers import attempt


@pytest.fixture(autouse=True)
def decoded(here, monkeypatch):
    """The keys of the recordings that have been read."""
    keys, read = [], SourceReader.read
    monkeypatch.setattr(SourceReader, "read", lambda reader, source: keys.append(source.key) or read(reader, source))
    put(b="fay-1", d="milo-1")
    return keys


def put(**files):
    Path("calls").mkdir(exist_ok=True)
    for name, source in files.items():
        shutil.copyfile(audio(source), f"calls/{name}.wav")


def hits(system, folder="index"):
    """In their order, but without the LLRs, whose last bits depend on what is scored with them."""
    index = folder if isinstance(folder, daily.Index) else daily.Index(folder)
    found = daily.search(system, index, audio("fay-0"), daily.SearchSettings(all=True))
    return [replace(hit, llr=None) for hit in found]


def at_once(system, source="calls"):
    shutil.rmtree("at once", ignore_errors=True)
    daily.build_index(system, "at once", source)
    return hits(system, "at once")


def test_only_new_and_changed_files_are_decoded_and_the_results_are_those_of_one_run(system, decoded, here):
    put(e="fiona-0")
    daily.build_index(system, "index", "calls")
    opened, before = daily.Index("index"), os.stat("calls/d.wav")
    put(a="fay-1", c="fiona-1", d="mystery-1")
    os.utime("calls/d.wav", ns=(before.st_atime_ns, before.st_mtime_ns))  # It has the same size, too.
    Path("calls/e.wav").write_text("no audio")
    decoded.clear()
    assert list(daily.build_index(system, "index", "calls")) == ["calls/e.wav"]
    assert decoded == [f"calls/{name}.wav" for name in "acde"]
    os.remove("calls/e.wav"), decoded.clear()
    daily.build_index(system, "index", here / "calls/../calls")
    assert decoded == [] and hits(system, opened) == at_once(system)


def test_a_recording_that_is_not_named_stays_unless_it_is_pruned(system):
    daily.build_index(system, "index", "calls")
    os.remove("calls/b.wav")
    daily.build_index(system, "index", "calls")
    Path("unmounted").mkdir()
    with pytest.raises(InputError, match="no usable recording"):
        daily.build_index(system, "index", "unmounted", prune=True)
    assert len(hits(system)) == 2
    said = attempt("index_recordings.py", "--prune", SYSTEM, "index", "calls").stderr
    assert "Dropped 1 " in said and hits(system) == at_once(system)


def test_listed_recordings_follow_their_files_and_segments(system, decoded):
    Path("wav.scp").write_text("plain calls/b.wav\npiped cat calls/d.wav |\nopaque cat calls/d* |\n")
    Path("segments").write_text("a plain 0 3\nb piped 0 3\nc opaque 0 3\n")
    daily.build_index(system, "index", "scp:wav.scp")
    for change, expected in (
        (lambda: Path("segments").write_text("a plain 0 2.5\nb piped 0 3\nc opaque 0 3\n"), ["a", "c"]),
        (lambda: put(d="fiona-1"), ["b", "c"]),
    ):
        change(), decoded.clear()
        daily.build_index(system, "index", "scp:wav.scp")
        assert decoded == expected and hits(system) == at_once(system, "scp:wav.scp")
    before = hits(system)
    os.rename("calls", "away")
    assert len(daily.build_index(system, "index", "scp:wav.scp")) == 3 and hits(system) == before


def test_a_key_follows_a_moved_file_but_pushes_out_no_other_recording(system):
    Path("wav.scp").write_text("key calls/b.wav\n")
    daily.build_index(system, "index", "scp:wav.scp")
    with pytest.raises(InputError, match="key is in the index for another recording or channel"):
        daily.build_index(system, "index", "scp:wav.scp", daily.AudioSettings(channel=0))
    Path("wav.scp").write_text("key calls/d.wav\n")
    with pytest.raises(InputError, match="key is in the index for another recording"):
        daily.build_index(system, "index", "scp:wav.scp")
    os.remove("calls/b.wav")
    daily.build_index(system, "index", "scp:wav.scp")
    assert hits(system) == at_once(system, "scp:wav.scp")


@pytest.mark.parametrize(
    ("first", "second", "folder"),
    [
        ("cat calls/b.wav |", "head -c 60000 calls/b.wav |", "."),
        ("cat calls/b.wav |", "cat calls/b.wav |", "elsewhere"),
        ("cat b.dat |", "cat b.dat |", "elsewhere"),
        ("cat b.d* |", "cat elsewhere/b.d* |", "."),
        ("wav.ark:2", "wav.ark:{offset}", "."),
    ],
)
def test_a_command_or_an_archive_entry_pushes_out_no_other_recording(system, here, monkeypatch, first, second, folder):
    Path("elsewhere/calls").mkdir(parents=True)
    for source, copy in ("b", "b.dat"), ("d", "elsewhere/b.dat"), ("d", "elsewhere/calls/b.wav"):
        shutil.copyfile(f"calls/{source}.wav", copy)
    entry = b"k " + wav_bytes(*read_audio("calls/b.wav"))
    Path("wav.ark").write_bytes(2 * entry)
    Path("wav.scp").write_text(f"key {first}\n")
    daily.build_index(system, "index", "scp:wav.scp")
    before = hits(system)
    monkeypatch.chdir(folder)
    Path("wav.scp").write_text(f"key {second.format(offset=len(entry) + 2)}\n")
    with pytest.raises(InputError, match="key is in the index for another recording"):
        daily.build_index(system, here / "index", "scp:wav.scp")
    assert hits(system, here / "index") == before


def test_a_failing_command_drops_nothing_and_an_emptied_index_says_so(system, monkeypatch, caplog):
    Path("wav.scp").write_text("key $DECODER calls/b.wav |\n")
    monkeypatch.setenv("DECODER", "cat")
    daily.build_index(system, "index", "scp:wav.scp")
    before = hits(system)
    monkeypatch.setenv("DECODER", "no-such-decoder")
    os.utime("calls/b.wav")
    assert list(daily.build_index(system, "index", "scp:wav.scp")) == ["key"] and hits(system) == before
    monkeypatch.setenv("DECODER", "cat")
    daily.build_index(system, "index", "scp:wav.scp", daily.AudioSettings(min_speech=100))
    assert "key is dropped from the index" in caplog.text
    with pytest.raises(InputError, match="every recording has been dropped"):
        hits(system)


def test_an_interrupted_run_keeps_its_work(system, decoded, monkeypatch):
    put(a="fiona-1", c="mystery-1")
    hear = system.hear
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(system, "hear", lambda *heard: hear(*heard) if len(decoded) < 4 else interrupt())
        daily.build_index(system, "index", "calls")
    decoded.clear()
    daily.build_index(system, "index", "calls")
    assert decoded == ["calls/d.wav"] and hits(system) == at_once(system)


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("version", [1, 2, 3])
def test_an_older_index_is_extended_and_what_a_crash_left_does_not_count(version, monkeypatch):
    stored = STORED.with_name(f"daily_v{version}")
    system = daily.System(stored / "system")
    before = hits(system, shutil.copytree(stored / "index", "index"))
    for owner, name in (index_module, "write_json"), (Catalogue, "drop"):  # In the upgrade, and after the vectors.
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(owner, name, interrupt)
            daily.build_index(system, "index", "calls/d.wav")
        assert hits(system) == before
    assert Path("index/vectors.f32").stat().st_size > (stored / "index/vectors.f32").stat().st_size
    daily.build_index(system, "index", "calls/b.wav")
    assert hits(system) == [*at_once(system, "calls/b.wav"), *before]


def test_adding_a_recording_reads_no_more_of_a_large_index_than_of_a_small_one(system, monkeypatch):
    vector, steps, connect = search_vector(system, system.listen(audio("fay-1"))), [], sqlite3.connect

    def counting(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_progress_handler(lambda: steps.append(size), 1)
        return db

    for size in 10, 2000:
        write_index(system, Path(f"{size}"), ((Source(f"{n}", f"/{n}.wav", "", -1), vector) for n in range(size)))
        with monkeypatch.context() as patch:
            patch.setattr(sqlite3, "connect", counting)
            daily.build_index(system, f"{size}", "calls/b.wav")
    assert 0 < steps.count(2000) < 2 * steps.count(10)


def test_the_channels_of_a_call_share_an_index_and_pruning_one_keeps_the_other(system, decoded):
    sides = np.column_stack([soundfile.read(audio(name))[0] for name in ("milo-1", "fay-1")])
    soundfile.write("call.wav", sides, 8000)
    for channel in 0, 1, 0, 1:
        daily.build_index(system, "index", "call.wav", daily.AudioSettings(channel=channel), prune=True)
    assert [(hit.key, hit.channel) for hit in hits(system)] == [("call.wav", 1), ("call.wav", 0)]
    assert len(decoded) == 2
    assert [hit.similarity for hit in hits(system)] == [hit.similarity for hit in at_once(system)]
    daily.build_index(system, "index", "calls/b.wav", daily.AudioSettings(channel=0), prune=True)
    assert [hit.key for hit in hits(system)] == ["calls/b.wav"]


def test_writers_at_the_same_time_lose_nothing(system):
    daily.build_index(system, "index", "calls")
    put(a="fiona-1", c="mystery-1", e="milo-0")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: daily.build_index(system, "index", f"calls/{name}.wav"), "ace"))
    assert hits(system) == at_once(system)


@pytest.mark.parametrize("name", ["recordings.jsonl", "vectors.f32", "another system"])
def test_a_damaged_index_or_one_of_another_system_is_left_as_it_is(system, name):
    path = shutil.copytree(STORED / "index", Path("index")) / name
    if path.exists():
        path.write_bytes(path.read_bytes()[:-9])
    else:
        system = daily.System(STORED.with_name("daily_v2") / "system")
    before = {file: file.read_bytes() for file in Path("index").iterdir()}
    with pytest.raises(InputError, match=r"is damaged|was made with system"):
        daily.build_index(system, "index", "calls")
    assert {file: file.read_bytes() for file in Path("index").iterdir()} == before


def test_two_first_runs_both_succeed(system, monkeypatch):
    hear = system.hear

    def overtaken(*heard):
        monkeypatch.setattr(system, "hear", hear)
        daily.build_index(system, "index", "calls/d.wav")
        return hear(*heard)

    monkeypatch.setattr(system, "hear", overtaken)
    assert daily.build_index(system, "index", "calls/b.wav") == {}
    assert len(hits(system)) == 2 and hits(system) == at_once(system)


def test_a_recording_of_a_day_is_refused_before_it_is_read(system):
    size, header = 24 * 3600 * 16000, wav_bytes(np.zeros(0), 8000)
    header = header[:4] + struct.pack("<I", size + 36) + header[8:40] + struct.pack("<I", size)
    for name, key in ("day.wav", b""), ("day.ark", b"k "):
        Path(name).write_bytes(key + header)
        os.truncate(name, len(key + header) + size)  # Sparse, so it takes no room.
    Path("wav.scp").write_text("file day.wav\nentry day.ark:2\npipe echo >> runs; cat day.wav |\nshort calls/b.wav\n")
    Path("segments").write_text("a file 0 -1\nb entry 0 3\nc pipe 0 3\nd pipe 3 6\ne short 0 3\n")
    tracemalloc.start()
    reasons = daily.build_index(system, "index", ["day.wav", "scp:wav.scp"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert list(reasons) == ["day.wav", *"abcd"] and all("limit of 6 hours" in each for each in reasons.values())
    assert peak < size / 10 and Path("runs").read_text() == "\n" and [hit.key for hit in hits(system)] == ["e"]


def test_a_recording_that_does_not_fit_in_memory_is_named_and_the_rest_are_indexed(system, decoded, monkeypatch):
    hear = system.hear
    with monkeypatch.context() as patch:
        patch.setattr(system, "hear", lambda *heard: hear(*heard) if len(decoded) > 1 else np.empty(1 << 58))
        assert "out of memory" in daily.build_index(system, "index", "calls")["calls/b.wav"]
    assert [hit.key for hit in hits(system)] == ["calls/d.wav"]


def test_a_command_that_may_read_more_than_it_names_is_run_again(system):
    Path("play.sh").write_text('cat "$1" calls/d.wav')
    Path("wav.scp").write_text("key bash play.sh calls/b.wav |\n")
    daily.build_index(system, "index", "scp:wav.scp")
    before = hits(system)
    put(d="fiona-1")
    daily.build_index(system, "index", "scp:wav.scp")
    assert before != hits(system) == at_once(system, "scp:wav.scp")


def test_several_threads_make_the_same_index_and_name_the_same_unusable_files(system):
    put(a="fiona-0", e="mystery-1", f="fay-0")
    Path("calls/c.wav").write_text("no audio")
    soundfile.write("calls/cc.wav", np.zeros(16000), 8000)
    done = attempt("index_recordings.py", "--num-threads=3", "--json", SYSTEM, "index", "calls")
    unusable = daily.build_index(system, "one", "calls")
    assert list(unusable) == ["calls/c.wav", "calls/cc.wav"] and json.loads(done.stdout)["unusable"] == unusable
    ours, reference = (np.fromfile(f"{folder}/vectors.f32", "<f4") for folder in ("index", "one"))
    np.testing.assert_allclose(ours, reference, atol=1e-5)  # The tests' process may have more threads in its BLAS.
