"""An archive of recordings as anchor vectors of unit length, on disk.

The two files of rows are only ever appended to, and `index.json` says how much of them counts. It is replaced in one
step after the rows are on disk, so a search or a crash always meets a complete index.
"""

import fcntl
import json
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sv.arrays import FloatArray
from sv.daily.sources import Source
from sv.errors import InputError
from sv.io.folders import new_folder
from sv.io.streams import Name
from sv.io.text import read_json, write_json
from sv.models.distances import unit_length
from sv.recording import Recording
from sv.system.system import System

MANIFEST, _SOURCES, _VECTORS = "index.json", "recordings.jsonl", "vectors.f32"
_KIND = "sv-index", 2
_BLOCK_VALUES = 1 << 17  # Stays in the processor's cache between its two uses.


class Entry(NamedTuple):
    """An indexed recording.

    Attributes:
        place: The real paths of the files that it is read from, with NULs between them.
        stamp: Changes if its audio may have. Empty if that cannot be known, as in format version 1.
    """

    source: Source
    place: str = ""
    stamp: str = ""


class Match(NamedTuple):
    """An indexed recording, its cosine with a query, and the `search_vector` that is stored for it."""

    source: Source
    similarity: float
    vector: FloatArray


@dataclass(frozen=True)
class _Contents:
    """What `index.json` holds: the system's binding, how many rows count, their bytes, and which are out of use."""

    system: str
    recordings: int = 0
    size: int = 0
    dropped: list[int] = field(default_factory=list)


def search_vector(system: System, recording: Recording) -> FloatArray:
    """The product of two is the cosine of their anchor vectors, averaged over the genders' anchors."""
    streams = [part.search_stream for part in system.parts.values()]
    if not all(streams):
        raise InputError("the system has no stream to search with; train it with an anchor stream in --streams")
    vectors = [unit_length(stream.extractor.vectors(recording)) for stream in streams if stream]
    return unit_length(np.hstack(vectors)).ravel()


class Index:
    """The folder that `build_index` wrote. A query reads it as it then is, in blocks, so it need not fit in memory."""

    def __init__(self, folder: Name) -> None:
        self.folder = Path(folder).absolute()
        if not (self.folder / MANIFEST).is_file():
            raise InputError(f"{folder} is not an index: it has no {MANIFEST}; index_recordings.py makes one")
        self._contents()

    @property
    def system_id(self) -> str:
        return self._contents().system

    def _damaged(self, name: str) -> InputError:
        return InputError(f"the index {self.folder} is damaged, in {name}; index the recordings into a new folder")

    def _contents(self) -> _Contents:
        document: dict[str, Any] = read_json(self.folder / MANIFEST, *_KIND)
        if document["version"] == 1:
            document |= {"size": (self.folder / _SOURCES).stat().st_size, "dropped": []}
        match document:
            case {"system": str(system), "recordings": int(count), "size": int(size), "dropped": list(dropped)}:
                if count > 0 and all(isinstance(row, int) and 0 <= row < count for row in dropped):
                    return _Contents(system, count, size, dropped)
        raise self._damaged(MANIFEST)

    def _check_vectors(self, contents: _Contents, dim: int) -> None:
        if (self.folder / _VECTORS).stat().st_size < 4 * dim * contents.recordings:
            raise self._damaged(_VECTORS)

    def _similarities(self, contents: _Contents, query: FloatArray) -> FloatArray:
        self._check_vectors(contents, len(query))
        scores = np.empty(contents.recordings, np.float32)
        buffer = np.empty((-(-_BLOCK_VALUES // len(query)), len(query)), "<f4")
        with open(self.folder / _VECTORS, "rb") as stream, np.errstate(all="ignore"):
            for start in range(0, len(scores), len(buffer)):
                block = buffer[: len(scores) - start]
                stream.readinto(block.data)
                if not np.abs(np.vecdot(block, block) - 1).max() < 1e-4:
                    raise self._damaged(_VECTORS)
                # Unlike a matrix product, this rounds a row alike wherever it lies.
                scores[start : start + len(block)] = np.vecdot(block, query)
        return scores

    def _entries(self, contents: _Contents, rows: Collection[int]) -> dict[int, Entry]:
        with open(self.folder / _SOURCES, "rb") as stream:
            lines = {row: line for row, line in enumerate(islice(stream, contents.recordings)) if row in rows}
            if stream.tell() != contents.size or len(lines) < len(rows):
                raise self._damaged(_SOURCES)
        try:
            width, rows_fields = len(Source._fields), zip(lines, map(json.loads, lines.values()), strict=True)
            return {row: Entry(Source(*fields[:width]), *fields[width:]) for row, fields in rows_fields}
        except (ValueError, TypeError, KeyError):
            raise self._damaged(_SOURCES) from None

    def nearest(self, query: FloatArray, count: int) -> list[Match]:
        """The recordings most like a `search_vector`, the best first. Ties go in the order of their keys."""
        contents = self._contents()
        if len(contents.dropped) == contents.recordings:
            raise InputError(f"every recording has been dropped from the index {self.folder}; index some again")
        scores = self._similarities(contents, query)
        scores[contents.dropped] = -np.inf
        least = np.partition(scores, -min(count, len(scores)))[-min(count, len(scores))]
        rows = np.flatnonzero((scores >= least) & (scores > -np.inf)).tolist()
        entries = self._entries(contents, {*rows, contents.recordings - 1})
        rows = sorted(rows, key=lambda row: (-scores[row], entries[row].source.key))[:count]
        vectors = np.memmap(self.folder / _VECTORS, "<f4", "r", shape=(contents.recordings, len(query)))[rows]
        return list(map(Match, (entries[row].source for row in rows), scores[rows].tolist(), vectors))


class IndexWriter:
    """Changes an index, which its first recording creates. `open_index_writer` gives one.

    Attributes:
        entries: What it holds, by key.
    """

    def __init__(self, system: System, folder: Path, stack: ExitStack) -> None:
        self._system, self._folder, self._stack = system, folder, stack
        self._contents, self._rows = _Contents(system.binding("index")), dict[str, int]()
        self._changes: list[tuple[str, tuple[Entry, FloatArray] | None]] = []
        self.entries: dict[str, Entry] = {}
        if (folder / MANIFEST).exists():
            self._open()

    def _lock(self, folder: Path) -> None:
        """Writers take turns."""
        fcntl.flock(self._stack.enter_context(open(folder / _VECTORS, "ab")), fcntl.LOCK_EX)  # noqa: SIM115

    def _open(self) -> None:
        index = Index(self._folder)
        self._system.check_owns("index", index.folder, index.system_id)
        self._lock(self._folder)
        self._contents = index._contents()
        entries = index._entries(self._contents, range(self._contents.recordings))
        for row in sorted(entries.keys() - self._contents.dropped):
            self._rows[entries[row].source.key], self.entries[entries[row].source.key] = row, entries[row]

    def add(self, entry: Entry, vector: FloatArray) -> None:
        """It takes the place of any entry with its key."""
        self._changes.append((entry.source.key, (entry, vector)))
        self.entries[entry.source.key] = entry

    def drop(self, key: str) -> None:
        self._changes.append((key, None))
        del self.entries[key]

    def _append(self, name: Path, size: int, content: bytes) -> None:
        with open(name, "ab") as stream:
            stream.truncate(size)  # What a writer that was killed has left.
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())

    def _write(self, folder: Path, changes: Iterable[tuple[str, tuple[Entry, FloatArray] | None]]) -> None:
        before, lines, vectors = self._contents, list[bytes](), list[bytes]()
        dropped = set(before.dropped)
        for key, added in changes:
            if key in self._rows:
                dropped.add(self._rows.pop(key))
            if added:
                (source, *rest), vector = added
                self._rows[key] = before.recordings + len(lines)
                lines.append(f"{json.dumps([*source, *rest])}\n".encode())
                vectors.append(vector.astype("<f4").tobytes())
        if vectors:
            if before.recordings:
                Index(folder)._check_vectors(before, len(vectors[0]) // 4)
                write_json(folder / MANIFEST, *_KIND, asdict(before))  # Version 1 allows nothing after its rows.
            self._append(folder / _SOURCES, before.size, b"".join(lines))
            self._append(folder / _VECTORS, before.recordings * len(vectors[0]), b"".join(vectors))
        size = before.size + sum(map(len, lines))
        self._contents = _Contents(before.system, before.recordings + len(lines), size, sorted(dropped))
        write_json(folder / MANIFEST, *_KIND, asdict(self._contents))

    def commit(self) -> None:
        """Make the changes so far part of the index. If that fails, the writer must not be used again."""
        changes, self._changes = self._changes, []
        if changes and self._contents.recordings:
            self._write(self._folder, changes)
        elif changes:
            with new_folder(self._folder, 0o700) as out:
                self._lock(out)
                self._write(out, changes)


@contextmanager
def open_index_writer(system: System, folder: Path) -> Iterator[IndexWriter]:
    """Yield a writer. What it has been given is kept, however the block ends."""
    with ExitStack() as stack:
        writer = IndexWriter(system, folder, stack)
        stack.callback(writer.commit)
        yield writer
