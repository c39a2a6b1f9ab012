"""The speaker store: a private folder with one SQLite database."""

from __future__ import annotations

import hashlib
import heapq
import os
import sqlite3
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sv.arrays import FloatArray
from sv.daily.results import EnrolledRecording, Speaker
from sv.errors import InputError
from sv.io.kaldi.objects import encode, view_objects
from sv.io.streams import Name
from sv.scoring.likeness import MAX_VOICES, POOLED_RECORDINGS, Conditions, Voice, mean_conditions

if TYPE_CHECKING:  # Listing and removing speakers do without a system, and start sooner.
    from sv.system.part import Model, Part, Vectors
    from sv.system.system import System

_FILE, _VERSION = "speakers.sqlite", 3
_WAIT_SECONDS = 60  # Nobody trains or decodes while they hold a lock.
_SCHEMA = (
    "CREATE TABLE system (id TEXT NOT NULL)",
    "CREATE TABLE speakers (name TEXT PRIMARY KEY, gender TEXT NOT NULL, model BLOB NOT NULL)",
    "CREATE TABLE recordings (name TEXT NOT NULL REFERENCES speakers ON DELETE CASCADE, digest TEXT NOT NULL,"
    " seconds REAL NOT NULL, supervectors BLOB NOT NULL, PRIMARY KEY (name, digest))",
)
_OF_A_SPEAKER = "name TEXT NOT NULL REFERENCES speakers ON DELETE CASCADE"
# What makes a large store quick. All of it follows from the tables above, and any row may be absent.
_SINCE_VERSION_2 = (
    f"CREATE TABLE moments ({_OF_A_SPEAKER}, system TEXT NOT NULL, moments BLOB NOT NULL, PRIMARY KEY (name, system))",
    f"CREATE TABLE pooled ({_OF_A_SPEAKER} PRIMARY KEY, supervectors BLOB NOT NULL)",
    "CREATE INDEX lengths ON recordings (name, seconds)",
)
_SINCE_VERSION_3 = (
    "ALTER TABLE recordings ADD COLUMN file TEXT NOT NULL DEFAULT ''",
    f"CREATE TABLE conditions ({_OF_A_SPEAKER}, digest TEXT NOT NULL, arrays BLOB NOT NULL,"
    " PRIMARY KEY (name, digest))",
)


@dataclass(frozen=True)
class StoredRecording:
    """Its seconds of speech, the `Part.vectors` of itself and then of its noisy copies, and where it came from.

    Its `Part.conditions` are empty if release 0.3.0 or an earlier one enrolled it.
    """

    seconds: float
    vectors: Vectors
    file: str = ""
    conditions: Conditions = ()


Recordings = Mapping[str, StoredRecording]  # By the digest of their samples.


def normal_name(name: str) -> str:
    """Any text is a name. Two ways to encode the same accented letter are one name."""
    if not name.strip() or any(unicodedata.category(c) == "Cs" for c in name):
        raise InputError(f"{name!r} cannot be a name, which is UTF-8 text and not blank")
    return unicodedata.normalize("NFC", name)


def _pack(arrays: Sequence[FloatArray]) -> bytes:
    """Kaldi objects end to end, inside zlib's format for the sake of its checksum."""
    return zlib.compress(b"".join(map(encode, arrays)), 0)


def _unpack(blob: bytes) -> list[FloatArray]:
    return view_objects(zlib.decompress(blob, bufsize=len(blob)))


def pooled(recordings: Sequence[Sequence[FloatArray]]) -> list[FloatArray]:
    """For each stream, the mean of the recordings' vectors without their noisy copies."""
    return [np.mean([vectors[0] for vectors in stream], axis=0) for stream in zip(*recordings, strict=True)]


@dataclass(frozen=True)
class Transaction:
    """One consistent view of a store. What it writes takes effect all together, or not at all."""

    _db: sqlite3.Connection
    _folder: Path
    _version: int

    def gender(self, name: str) -> str | None:
        """That of an enrolled speaker, or None for any other name."""
        row = self._db.execute("SELECT gender FROM speakers WHERE name = ?", [name]).fetchone()
        return str(row[0]) if row else None

    def require(self, name: str) -> str:
        """The gender of a speaker who must be enrolled."""
        if (gender := self.gender(name)) is None:
            raise InputError(f"{name[:200]!r} is not enrolled in {self._folder}; list_speakers.py shows who is")
        return gender

    def speakers(self) -> list[Speaker]:
        query = "SELECT name, gender, count(*), sum(seconds) FROM speakers JOIN recordings USING (name) GROUP BY name"
        return [Speaker(*row) for row in self._db.execute(f"{query} ORDER BY name")]

    def model(self, part: Part, name: str) -> Model:
        from sv.system.stream import StreamModel

        if not (row := self._db.execute("SELECT model FROM speakers WHERE name = ?", [name]).fetchone()):
            raise sqlite3.DatabaseError("a speaker has no model")
        arrays = _unpack(row[0])
        if len(arrays) == len(part.fitted):  # Up to version 2, a stream's values and scores were joined.
            count = len(part.fitted[0].backend.training.utt2spk("znorm"))
            arrays = [half for joined in arrays for half in np.split(joined, [-count])]
        return list(map(StreamModel, arrays[::2], arrays[1::2]))

    def names(self, gender: str) -> list[str]:
        names = [name for (name,) in self._db.execute("SELECT name FROM speakers WHERE gender = ?", [gender])]
        if not all(isinstance(name, str) for name in names):
            raise sqlite3.DatabaseError("a name is not text")
        return sorted(names)

    def _derived(self, query: str, *values: str) -> list[FloatArray]:
        """The arrays of a row in a table that version 2 added, if there is one."""
        row = self._db.execute(query, values).fetchone() if self._version > 1 else None
        return _unpack(row[0]) if row else []

    def moments(self, system: System, names: Iterable[str]) -> dict[str, FloatArray]:
        """The `Part.moments` of those of the speakers whose moments under this system are kept."""
        query = "SELECT moments FROM moments WHERE name = ? AND system = ?"
        return {name: moments for name in names for moments in self._derived(query, name, system.id)}

    def count_without_moments(self, system: System) -> int:
        count: int = self._db.execute("SELECT count(*) FROM speakers").fetchone()[0]
        if self._version > 1:
            count -= self._db.execute("SELECT count(*) FROM moments WHERE system = ?", [system.id]).fetchone()[0]
        return count

    def put_moments(self, system: System, moments: Mapping[str, FloatArray]) -> None:
        rows = ((name, system.id, _pack([values])) for name, values in moments.items())
        self._db.executemany("INSERT OR REPLACE INTO moments VALUES (?, ?, ?)", rows)

    @property
    def _file(self) -> str:
        """The column of a recording's file, or what stands for it before version 3."""
        return "file" if self._version > 2 else "''"

    def _conditions(self, name: str) -> dict[str, Conditions]:
        query = "SELECT digest, arrays FROM conditions WHERE name = ?"
        return {digest: _unpack(blob) for digest, blob in self._db.execute(query, [name])} if self._version > 2 else {}

    def recordings(self, name: str) -> Recordings:
        conditions = self._conditions(name)
        rows = self._db.execute(
            f"SELECT digest, seconds, supervectors, {self._file} FROM recordings WHERE name = ?", [name]
        )
        return {
            digest: StoredRecording(seconds, _unpack(vectors), file, conditions.get(digest, ()))
            for digest, seconds, vectors, file in rows
        }

    def listed_recordings(self, name: str) -> list[EnrolledRecording]:
        query = f"SELECT digest, seconds, {self._file} FROM recordings WHERE name = ? ORDER BY 3, 1"
        return [EnrolledRecording(*row) for row in self._db.execute(query, [name])]

    def sample(self, gender: str, count: int) -> list[str]:
        """Some names of a gender. A hash picks them, so they span the store and seldom change as it grows."""
        return heapq.nsmallest(count, self.names(gender), key=lambda name: hashlib.sha256(name.encode()).digest())

    def longest(self, name: str, count: int) -> list[list[FloatArray]]:
        """The supervectors of a speaker's longest recordings."""
        rows = "SELECT rowid FROM recordings WHERE name = ? ORDER BY seconds DESC, digest LIMIT ?"
        query = f"SELECT supervectors FROM recordings WHERE rowid IN ({rows}) ORDER BY digest"
        if not (recordings := [_unpack(vectors) for (vectors,) in self._db.execute(query, [name, count])]):
            raise sqlite3.DatabaseError("a speaker has no recordings")
        return recordings

    def pooled(self, name: str) -> list[FloatArray]:
        """The `pooled` vectors of a speaker's longest recordings."""
        kept = self._derived("SELECT supervectors FROM pooled WHERE name = ?", name)
        return kept or pooled(self.longest(name, POOLED_RECORDINGS))

    def conditions(self, name: str) -> Conditions:
        """How a speaker was recorded, if that is known."""
        known = self._conditions(name)
        rows = self._db.execute("SELECT digest, seconds FROM recordings WHERE name = ? ORDER BY digest", [name])
        return mean_conditions([(seconds, known.get(digest, ())) for digest, seconds in rows]) if known else ()

    def others(self, name: str, gender: str) -> list[Voice]:
        """A sample of the speakers beside this one."""
        names = [other for other in self.sample(gender, MAX_VOICES + 1) if other != name][:MAX_VOICES]
        return [Voice(self.pooled(other), self.conditions(other)) for other in names]

    def delete(self, name: str) -> None:
        self._db.execute("DELETE FROM speakers WHERE name = ?", [name])

    def put(self, name: str, gender: str, model: Model, recordings: Recordings) -> None:
        self.delete(name)
        arrays = [array for stream in model for array in stream]
        self._db.execute("INSERT INTO speakers VALUES (?, ?, ?)", [name, gender, _pack(arrays)])
        rows = ((name, digest, each.seconds, _pack(each.vectors), each.file) for digest, each in recordings.items())
        self._db.executemany("INSERT INTO recordings VALUES (?, ?, ?, ?, ?)", rows)
        known = ((name, digest, _pack(each.conditions)) for digest, each in recordings.items() if each.conditions)
        self._db.executemany("INSERT INTO conditions VALUES (?, ?, ?)", known)
        self._db.execute("INSERT INTO pooled VALUES (?, ?)", [name, _pack(self.pooled(name))])


class Store:
    """The enrolled speakers of one system. The first enrolment creates the folder."""

    def __init__(self, folder: Name) -> None:
        self.folder = Path(folder)
        self._path = self.folder.absolute() / _FILE

    def speakers(self) -> list[Speaker]:
        with self.transaction() as store:
            return store.speakers()

    def recordings(self, name: str) -> list[EnrolledRecording]:
        name = normal_name(name)
        with self.transaction() as store:
            store.require(name)
            return store.listed_recordings(name)

    def remove(self, name: str) -> None:
        """Erase a speaker's model and supervectors."""
        name = normal_name(name)
        with self.transaction(write=True) as store:
            store.require(name)
            store.delete(name)

    @property
    def is_new(self) -> bool:
        """Whether nothing has ever been written to it."""
        return not (self._path.is_file() and self._path.stat().st_size)

    @property
    def is_writable(self) -> bool:
        return os.access(self._path, os.W_OK) and os.access(self._path.parent, os.W_OK)

    def _create(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        if not (names := os.listdir(self.folder)):
            self.folder.chmod(0o700)
            self._path.touch(0o600)
        elif _FILE not in names:
            raise InputError(f"{self.folder} holds other files and is not a speaker store; name a new folder")

    def _check(self, db: sqlite3.Connection, system: System | None, create: bool) -> int:
        """Returns the format version."""
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > _VERSION:
            raise InputError(
                f"{self.folder}: store format version {version}, but this release reads up to {_VERSION}; "
                "upgrade the toolkit"
            )
        if not db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            if not (create and system):
                raise InputError(f"{self.folder} holds no speakers; enroll_speaker.py adds one")
            for statement in _SCHEMA:
                db.execute(statement)
            db.execute("INSERT INTO system VALUES (?)", [system.binding("store")])
        if system:
            system.check_owns("store", self.folder, db.execute("SELECT max(id) FROM system").fetchone()[0])
            if any(gender not in system.parts for (gender,) in db.execute("SELECT DISTINCT gender FROM speakers")):
                raise sqlite3.DatabaseError("a gender is not one of the system's")
        return version

    @contextmanager
    def transaction(
        self, system: System | None = None, *, write: bool = False, create: bool = False
    ) -> Iterator[Transaction]:
        """Writers take turns. With a `system`, a store that belongs to another is refused.

        A writer brings the store to the current format.
        """
        if create:
            self._create()
        if not self._path.is_file():
            raise InputError(f"{self.folder} is not a speaker store: it has no {_FILE}; enroll_speaker.py makes one")
        try:
            with closing(sqlite3.connect(self._path, timeout=_WAIT_SECONDS, isolation_level=None)) as db:
                db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                version = self._check(db, system, create)
                if write and version < _VERSION:
                    for statement in (*(_SINCE_VERSION_2 if version < 2 else ()), *_SINCE_VERSION_3):
                        db.execute(statement)
                    db.execute(f"PRAGMA user_version = {_VERSION}")
                yield Transaction(db, self.folder, _VERSION if write else version)
                db.execute("COMMIT")
        except sqlite3.OperationalError as error:
            raise InputError(f"cannot use the speaker store {self.folder}: {error}") from None
        except (sqlite3.DatabaseError, zlib.error) as error:
            raise InputError(f"the speaker store {self.folder} is damaged ({error}); restore a copy of it") from None
