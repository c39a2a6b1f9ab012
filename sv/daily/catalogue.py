"""What an index knows of each row of its vectors: an SQLite database or, up to format version 2, a list."""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sv.arrays import FloatArray
from sv.daily.sources import Source
from sv.daily.stamps import side

MANIFEST, DATABASE, OLD_LIST = "index.json", "voices.sqlite", "recordings.jsonl"
_WAIT_SECONDS = 60  # Nobody decodes or scores while they hold a lock.
_SCHEMA = """
CREATE TABLE voices (row INTEGER PRIMARY KEY, live, recording, place, models, description, sizes, vectors);
CREATE INDEX by_recording ON voices (recording) WHERE live;
CREATE INDEX by_place ON voices (place) WHERE live;
CREATE INDEX dropped ON voices (row) WHERE NOT live;
"""


class Entry(NamedTuple):
    """An indexed recording.

    Attributes:
        place: The real paths of the files that it is read from, with NULs between them.
        stamp: Changes if its audio may have. Empty if that cannot be known, as in format version 1.
        models: The store binding of the system that made its voices' `vectors`. Empty up to format version 2.
    """

    source: Source
    place: str = ""
    stamp: str = ""
    models: str = ""


class Row(NamedTuple):
    """One voice of a recording, with the start and end of each of its turns."""

    entry: Entry
    turns: Sequence[Sequence[float]] = ()


def _digest(*values: object) -> bytes:
    return hashlib.sha256(json.dumps(values).encode()).digest()[:16]


def identity(source: Source) -> bytes:
    """A key holds one recording for each channel. Choosing none is like choosing the first."""
    return _digest(source.key, max(0, side(source)[0] if source.file else source.channel))


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError):
        raise sqlite3.DatabaseError("its list of recordings cannot be read") from None


def _row(description: str) -> Row:
    (source, *rest), turns = json.loads(description)
    return Row(Entry(Source(*source), *rest), turns)


class Catalogue:
    """A row is only ever added, or marked as no longer live, so a search that has its `extent` sees one state."""

    def __init__(self, path: Path | None = None) -> None:
        """Without a path it is empty, and temporary."""
        self.db = sqlite3.connect(f"{path.as_uri()}?mode=rw" if path else "", timeout=_WAIT_SECONDS, uri=True)
        if not path:
            self.db.executescript(_SCHEMA)

    def save(self, path: Path) -> None:
        path.unlink(missing_ok=True)  # What a writer that was killed has left.
        with closing(sqlite3.connect(path)) as copy:
            self.db.backup(copy)

    def close(self) -> None:
        self.db.close()

    def __len__(self) -> int:
        return int(self.db.execute("SELECT coalesce(max(row) + 1, 0) FROM voices").fetchone()[0])

    def extent(self) -> tuple[int, list[int]]:
        """How many rows there are, and which of them are dropped."""
        with self.db:
            self.db.execute("BEGIN")
            return len(self), [row for (row,) in self.db.execute("SELECT row FROM voices WHERE NOT live")]

    def rows(self, rows: Collection[int]) -> dict[int, Row]:
        query = "SELECT description FROM voices WHERE row = ?"
        with _parsing():
            return {row: _row(self.db.execute(query, [row]).fetchone()[0]) for row in rows}

    def sample(self, count: int) -> list[int]:
        """Some rows, which do not depend on the order of indexing."""
        query = "SELECT row FROM voices WHERE live ORDER BY recording LIMIT ?"
        return [row for (row,) in self.db.execute(query, [count])]

    def vectors(self, rows: Sequence[int], models: str) -> tuple[list[int], list[FloatArray]]:
        """Those of the rows that have vectors from these models, and a matrix of them for each extractor."""
        query = "SELECT row, sizes, vectors FROM voices WHERE row = ? AND models = ? AND sizes IS NOT NULL"
        if not (found := [each for row in rows for each in self.db.execute(query, [row, models])]):
            return [], []
        numbers, sizes, packed = zip(*found, strict=True)
        with _parsing():
            values = np.frombuffer(b"".join(map(zlib.decompress, packed)), "<f2").reshape(len(found), -1)
            return list(numbers), np.hsplit(values.astype(np.float32), np.cumsum(json.loads(sizes[0]))[:-1])

    def _entries(self, condition: str, *values: bytes) -> Iterator[Entry]:
        with _parsing():
            for (description,) in self.db.execute(f"SELECT description FROM voices WHERE live {condition}", values):
                yield _row(description).entry

    def entries(self) -> Iterator[Entry]:
        return self._entries("GROUP BY recording")

    def entry(self, source: Source) -> Entry | None:
        """The recording that has this key and channel."""
        return next(self._entries("AND recording = ?", identity(source)), None)

    def entries_at(self, place: str) -> Iterator[Entry]:
        return self._entries("AND place = ?", _digest(place))

    def drop(self, source: Source) -> None:
        self.db.execute("UPDATE voices SET live = 0 WHERE live AND recording = ?", [identity(source)])

    def add(self, number: int, row: Row, vectors: Sequence[FloatArray] = (), live: bool = True) -> None:
        """The vectors are kept in 16 bits, inside zlib's format for the sake of its checksum."""
        source, place, _, models = row.entry
        place = place or (source.file and os.path.realpath(source.file))
        sizes = json.dumps([vector.size for vector in vectors]) if vectors else None
        packed = zlib.compress(b"".join(vector.astype("<f2").tobytes() for vector in vectors), 0)
        values = number, live, identity(source), _digest(place), models, json.dumps(row), sizes, packed
        self.db.execute("INSERT INTO voices VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)


class OldCatalogue:
    """Up to format version 2 a row is a whole recording, on a line. `index.json` says how many count."""

    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        with _parsing():
            self._path, self._count = path, int(manifest["recordings"])
            self._size, self._dropped = manifest.get("size", path.stat().st_size), manifest.get("dropped", [])
            if self._count < 1 or not all(row in range(self._count) for row in self._dropped):
                raise ValueError

    def close(self) -> None:
        """No file stays open."""

    def extent(self) -> tuple[int, list[int]]:
        return self._count, self._dropped

    def rows(self, rows: Iterable[int]) -> dict[int, Row]:
        wanted, width = {*rows, self._count - 1}, len(Source._fields)
        with open(self._path, "rb") as stream, _parsing():
            lines = {row: json.loads(line) for row, line in enumerate(islice(stream, self._count)) if row in wanted}
            if stream.tell() != self._size or len(lines) < len(wanted):
                raise ValueError
            return {row: Row(Entry(Source(*fields[:width]), *fields[width:])) for row, fields in lines.items()}

    def sample(self, count: int) -> list[int]:
        return []

    def vectors(self, rows: Sequence[int], models: str) -> tuple[list[int], list[FloatArray]]:
        return [], []
