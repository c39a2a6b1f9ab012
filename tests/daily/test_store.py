import os
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from sv import daily
from sv.errors import InputError
from sv.system.part import Part
from tests.daily.stored import audio, record
from tests.helpers import attempt


def test_any_name_is_only_a_name(system, here):
    store, names = daily.Store("in/store"), ["../x", "/", "Ann", "ann", "'; DROP TABLE speakers", "a\0", "李" * 100_000]
    for name in [*names, "Zoe\u0308"]:
        daily.enroll(system, store, name, audio("fay-0"))
    assert [speaker.name for speaker in store.speakers()] == sorted([*names, "Zo\u00eb"])
    assert len({daily.verify(system, store, name, audio("fay-1")).llr for name in [*names, "Zo\u00eb"]}) == 1
    assert [path.name for path in sorted(here.rglob("*"))] == ["in", "store", "speakers.sqlite"]
    for name in "", " ", os.fsdecode(b"\xff"):
        with pytest.raises(InputError, match="cannot be a name"):
            daily.enroll(system, store, name, audio("fay-0"))


def test_a_store_is_private_and_takes_over_no_other_folder(system, here):
    (here / "empty").mkdir(0o755)
    for name in "new", "empty":
        daily.enroll(system, daily.Store(name), "fay", audio("fay-0"))
        assert [path.stat().st_mode & 0o777 for path in (here / name, *(here / name).iterdir())] == [0o700, 0o600]
    with pytest.raises(InputError, match="holds other files"):
        daily.enroll(system, daily.Store(here), "fay", audio("fay-0"))
    with pytest.raises(InputError, match="not a speaker store"):
        daily.verify(system, daily.Store("absent"), "fay", audio("fay-0"))
    assert sorted(os.listdir()) == ["empty", "new"]


def test_removal_erases_the_speakers_data_from_the_file(system, store):
    with store.transaction() as stored:
        pieces = [stored.model(system.parts["f"], "fiona")[0].values]
        pieces += [each.vectors[0][0] for each in stored.recordings("fiona").values()]
    traces = [b"fiona", *(piece[:4].tobytes() for piece in pieces)]
    path = store.folder / "speakers.sqlite"
    assert all(trace in path.read_bytes() for trace in traces)
    store.remove("fiona")
    assert not any(trace in path.read_bytes() for trace in traces)
    store.remove("fay"), store.remove("milo")
    with pytest.raises(InputError, match="holds no speakers"):
        daily.identify(system, store, audio("fay-1"))


def test_writers_at_the_same_time_lose_nothing(system, here):
    files = [record(f"{take}.wav", "fay", take=take) for take in range(4)]
    store, extend = daily.Store("speakers"), daily.EnrollSettings(extend=True)
    with ThreadPoolExecutor(4) as pool:
        tries = [pool.submit(daily.enroll, system, store, name, audio("fay-0")) for name in "aabc"]
        assert ["enrolled already" in str(t.exception()) for t in tries if t.exception()] == [True]
        list(pool.map(lambda file: daily.enroll(system, store, "a", file, extend), files[1:]))
    assert [(speaker.name, speaker.recordings) for speaker in store.speakers()] == [("a", 4), ("b", 1), ("c", 1)]


def test_a_writer_that_is_killed_half_way_changes_nothing(system, store):
    before, path = daily.verify(system, store, "fay", audio("fay-1")), store.folder / "speakers.sqlite"
    content = path.read_bytes()
    script = """import os, numpy, sv.daily
with sv.daily.Store("speakers").transaction(write=True) as stored:
    recording = sv.daily.store.StoredRecording(1.0, [numpy.ones((1, 2))])
    stored.put("fay", "f", [[numpy.ones(1 << 20)]], {"audio": recording})
    os.kill(os.getpid(), 9)"""
    assert attempt(sys.executable, "-c", script).returncode == -signal.SIGKILL
    assert path.read_bytes() != content
    assert daily.verify(system, store, "fay", audio("fay-1")) == before


def test_a_later_format_asks_for_an_upgrade(store):
    with closing(sqlite3.connect(store.folder / "speakers.sqlite")) as db:
        db.execute("PRAGMA user_version = 4")
    with pytest.raises(InputError, match=r"version 4.*upgrade"):
        store.speakers()


def test_damage_gives_an_error_or_the_same_score(system, store):
    path, random, errors = store.folder / "speakers.sqlite", np.random.default_rng(0), 0
    content, expected = path.read_bytes(), daily.verify(system, store, "fay", audio("fay-1"))
    rows = [content.index(b"fayf") + offset for offset in range(-8, 8)]
    places = [*rows, *random.choice(np.flatnonzero(np.frombuffer(content, np.uint8)), 60)]
    flipped = (content[:at] + bytes([content[at] ^ 1 << bit]) + content[at + 1 :] for at in places for bit in (0, 7))
    for damaged in b"text", content[:9000], *flipped:
        path.write_bytes(damaged)
        try:
            assert daily.verify(system, store, "fay", audio("fay-1")) == expected
        except InputError:
            errors += 1
    assert errors > 20


def test_sqlite_gets_only_the_path_by_position_as_python_3_15_demands(store, monkeypatch):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **options: connect(path, **options))
    assert len(store.speakers()) == 3


def test_the_store_is_free_while_a_speaker_trains_and_what_is_written_meanwhile_is_kept(system, store, monkeypatch):
    monkeypatch.setattr("sv.daily.store._WAIT_SECONDS", 0)
    extend, train, meanwhile = daily.EnrollSettings(extend=True), Part.train, [record("2.wav", "fay", take=2)]

    def train_slowly(*arguments):
        if meanwhile:
            daily.enroll(system, store, "fay", meanwhile.pop(), extend)
            store.remove("milo")
        return train(*arguments)

    monkeypatch.setattr(Part, "train", train_slowly)
    assert daily.enroll(system, store, "fay", record("1.wav", "fay"), extend).recordings == 3
    assert [(speaker.name, speaker.recordings) for speaker in store.speakers()] == [("fay", 3), ("fiona", 1)]
