"""What an index knows of each row of its vectors: an SQLite database or, up to format version 2, a list."""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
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

    def __init__(self, path: Path, create: bool = False) -> None:
        uri = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
        self.db = sqlite3.connect(uri, timeout=_WAIT_SECONDS, uri=True)
        if create:
            self.db.executescript(_SCHEMA)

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
        return [row for (row,) in self.db.execute("SELECT row FROM voices WHERE live ORDER BY recording LIMIT ?", [count])]

    def vectors(self, rows: Sequence[int], models: str) -> tuple[list[int], list[FloatArray]]:
        """Those of the rows that have vectors from these models, and a matrix of them for each extractor."""
        query = "SELECT row, sizes, vectors FROM voices WHERE row IN (SELECT value FROM json_each(?)) AND models = ?"
        found = [each for each in self.db.execute(query, [json.dumps(rows), models]) if each[1]]
        if not found:
            return [], []
        values = np.frombuffer(b"".join(zlib.decompress(each[2]) for each in found), "<f2").reshape(len(found), -1)
        return [each[0] for each in found], np.hsplit(values.astype(np.float32), np.cumsum(json.loads(found[0][1]))[:-1])

    def entries(self, source: Source | None = None, place: str | None = None) -> Iterator[Entry]:
        """The recordings that it holds: all, the one with the identity of `source`, or those that are at `place`."""
        condition, values = "", []
        if source or place is not None:
            condition = "AND recording = ?" if source else "AND place = ?"
            values = [identity(source) if source else _digest(place)]
        query = f"SELECT description FROM voices WHERE live {condition} GROUP BY {'+' if place else ''}recording"
        with _parsing():
            for (description,) in self.db.execute(query, values):
                yield _row(description).entry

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
