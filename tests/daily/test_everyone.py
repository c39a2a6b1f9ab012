"""The Z-norm moments that a store keeps, and identification in blocks."""

import sqlite3
from contextlib import closing

import pytest

from sv import daily
from sv.daily import everyone
from sv.system.part import Part
from tests.daily.stored import SYSTEM, audio

TOLERANCE = 1e-4  # Another size of block changes the order of float32 sums, and the cohort's deviation magnifies that.


def query(store, statement):
    with closing(sqlite3.connect(store.folder / "speakers.sqlite")) as db, db:
        return db.execute(statement).fetchall()


def identify(system, store):
    return daily.identify(system, store, audio("fay-1"))


def test_reading_leaves_a_version_1_store_as_it_is_and_a_change_upgrades_it_whole(system, store):
    def state():
        return identify(system, store), daily.verify(system, store, "fay", audio("fay-1")), store.speakers()

    content, before = (store.folder / "speakers.sqlite").read_bytes(), state()
    assert (store.folder / "speakers.sqlite").read_bytes() == content
    with pytest.raises(daily.InputError, match="enrolled already"):
        daily.enroll(system, store, "fay", audio("fay-1"))
    assert query(store, "PRAGMA user_version") == [(1,)]
    daily.enroll(system, store, "new", audio("fay-1"))
    store.remove("new")
    assert query(store, "PRAGMA user_version") == [(3,)] and state() == before
    assert query(store, "SELECT name FROM moments UNION SELECT name FROM pooled") == []


def test_what_a_store_keeps_of_a_replaced_speaker_is_what_it_would_compute(system, store):
    for file in "fiona-1", "fay-0":
        daily.enroll(system, store, "fay", audio(file), daily.EnrollSettings(replace=True))
    kept = identify(system, store)
    query(store, "DELETE FROM moments"), query(store, "DELETE FROM pooled")
    computed = identify(system, store)
    assert kept.llrs == pytest.approx(computed.llrs, abs=TOLERANCE)
    assert kept.threshold == pytest.approx(computed.threshold, abs=TOLERANCE)


def test_a_large_store_is_normalised_once_for_each_system_and_scored_in_blocks(system, store, monkeypatch):
    expected, other = identify(system, store).llrs, daily.System(SYSTEM)
    other.id = "with other cohorts"
    monkeypatch.setattr(everyone, "_MAX_WITHOUT_MOMENTS", 2)
    monkeypatch.setattr(everyone, "_BLOCK_SPEAKERS", 1)
    names, moments = [], Part.moments
    monkeypatch.setattr(Part, "moments", lambda part, models: names.extend(models) or moments(part, models))
    for each in system, system, other, system:
        assert identify(each, store).llrs == pytest.approx(expected, abs=TOLERANCE)
    assert sorted(names) == ["fay", "fay", "fiona", "fiona", "milo", "milo"]


def test_a_store_that_cannot_be_written_is_only_read(system, store, monkeypatch):
    monkeypatch.setattr(everyone, "_MAX_WITHOUT_MOMENTS", 0)
    monkeypatch.setattr("os.access", lambda *_: False)  # Permissions do not bind the superuser.
    assert len(identify(system, store).llrs) == 3 and query(store, "PRAGMA user_version") == [(1,)]
