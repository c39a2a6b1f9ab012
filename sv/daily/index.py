"""An archive of recordings on disk, as a unit vector for each voice, and a catalogue that says whose each row is.

The file of vectors is only ever appended to. The catalogue takes in the rows once they are on disk, so a search or a
crash always meets a complete index.
"""

import fcntl
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sv.arrays import FloatArray
from sv.daily.catalogue import DATABASE, MANIFEST, OLD_LIST, Catalogue, Entry, OldCatalogue, Row
from sv.diarisation.voices import Voice, find_voices
from sv.errors import InputError
from sv.io.folders import new_folder
from sv.io.streams import Name
from sv.io.text import read_json, write_json
from sv.models.distances import unit_length
from sv.recording import Recording
from sv.system.extractors.base import Extractor
from sv.system.system import System

_VECTORS = "vectors.f32"
_KIND = "sv-index", 3
_BLOCK_VALUES = 1 << 17  # Stays in the processor's cache between its two uses.


class IndexedVoice(NamedTuple):
    """Its `search_vector`, its turns, and the vector from each of the `scoring_extractors`, which give its LLRs."""

    vector: FloatArray
    turns: Sequence[tuple[float, float]] = ()
    vectors: Sequence[FloatArray] = ()


def _search_extractors(system: System) -> list[Extractor]:
    extractors = [part.search_stream.extractor for part in system.parts.values() if part.search_stream]
    if len(extractors) < len(system.parts):
        raise InputError("the system has no stream to search with; train it with an anchor stream in --streams")
    return extractors


def scoring_extractors(system: System) -> list[Extractor]:
    """None if the system's LLRs need vectors that another program makes."""
    streams = [] if system.vector_tables else [stream for part in system.parts.values() for stream in part.fitted]
    return list(dict.fromkeys(stream.extractor for stream in streams))


def _joined(vectors: Sequence[FloatArray]) -> FloatArray:
    return unit_length(np.hstack(list(map(unit_length, vectors)))).ravel()


def search_vector(system: System, recording: Recording) -> FloatArray:
    """The product of two is the cosine of their embeddings or anchor vectors, averaged over the genders' anchors."""
    return _joined([extractor.vectors(recording) for extractor in _search_extractors(system)])


def _usable_voices(system: System, heard: Recording, min_speech: float) -> list[Voice]:
    """Those with enough speech to be judged, or else the one that has most."""
    voices, front_end = find_voices(system, heard), _search_extractors(system)[0].front_end
    seconds = [heard.features(front_end).speech_in(voice.span).sum() * front_end.shift_seconds for voice in voices]
    return [voice for voice, own in zip(voices, seconds, strict=True) if own and own >= min(min_speech, max(seconds))]


def indexed_voices(system: System, heard: Recording, min_speech: float = 0) -> list[IndexedVoice]:
    searching, scoring, voices = _search_extractors(system), scoring_extractors(system), []
    for voice in _usable_voices(system, heard, min_speech):
        vectors = {extractor: extractor.vectors(heard, [voice.span]) for extractor in {*searching, *scoring}}
        vector = _joined([vectors[extractor] for extractor in searching])
        voices.append(IndexedVoice(vector, voice.turns, [vectors[extractor] for extractor in scoring]))
    return voices


class Index:
    """The folder that `build_index` wrote. A query reads it as it then is, in blocks, so it need not fit in memory."""

    def __init__(self, folder: Name) -> None:
        self.folder = Path(folder).absolute()
        if not (self.folder / MANIFEST).is_file():
            raise InputError(f"{folder} is not an index: it has no {MANIFEST}; index_recordings.py makes one")
        self.system_id = read_json(self.folder / MANIFEST, *_KIND).get("system")

    def _damaged(self, how: object) -> InputError:
        return InputError(f"the index {self.folder} is damaged ({how}); index the recordings into a new folder")

    @contextmanager
    def catalogue(self, system: System) -> Iterator[Catalogue | OldCatalogue]:
        """An index that belongs to another system is refused."""
        manifest = read_json(self.folder / MANIFEST, *_KIND)
        system.check_owns("index", self.folder, manifest.get("system"))
        try:
            is_old = manifest["version"] < 3
            opened = OldCatalogue(self.folder / OLD_LIST, manifest) if is_old else Catalogue(self.folder / DATABASE)
            with closing(opened):
                yield opened
        except sqlite3.OperationalError as error:
            raise InputError(f"cannot use the index {self.folder}: {error}") from None
        except (sqlite3.DatabaseError, zlib.error) as error:
            raise self._damaged(error) from None

    def _check_vectors(self, count: int, dim: int) -> None:
        if (self.folder / _VECTORS).stat().st_size < 4 * dim * count:
            raise self._damaged(f"{_VECTORS} is cut short")

    def similarities(self, count: int, query: FloatArray) -> FloatArray:
        """The cosine of a `search_vector` with each of the first rows."""
        self._check_vectors(count, len(query))
        scores = np.empty(count, np.float32)
        buffer = np.empty((-(-_BLOCK_VALUES // len(query)), len(query)), "<f4")
        with open(self.folder / _VECTORS, "rb") as stream, np.errstate(all="ignore"):
            for start in range(0, len(scores), len(buffer)):
                block = buffer[: len(scores) - start]
                stream.readinto(block.data)
                if not np.abs(np.vecdot(block, block) - 1).max() < 1e-4:
                    raise self._damaged(f"{_VECTORS} has a vector of the wrong length")
                # Unlike a matrix product, this rounds a row alike wherever it lies.
                scores[start : start + len(block)] = np.vecdot(block, query)
        return scores

    def vector(self, row: int, dim: int) -> FloatArray:
        return np.fromfile(self.folder / _VECTORS, "<f4", dim, offset=4 * dim * row)


class IndexWriter:
    """Changes an index, which its first recording creates or upgrades. `open_index_writer` gives one.

    Attributes:
        catalogue: What the index held at the last commit. It is a temporary one until the index has one of its own.
    """

    def __init__(self, system: System, folder: Path, stack: ExitStack) -> None:
        self._system, self._folder, self._stack = system, folder, stack
        self._changes: list[tuple[Entry, Sequence[IndexedVoice]]] = []
        self.catalogue = self._temporary = stack.enter_context(closing(Catalogue()))
        self.is_new = not (folder / MANIFEST).exists()
        if not self.is_new:
            system.check_owns("index", folder, Index(folder).system_id)
            self._lock(folder)
            self._open()

    def _lock(self, folder: Path) -> None:
        """Writers take turns."""
        fcntl.flock(self._stack.enter_context(open(folder / _VECTORS, "ab")), fcntl.LOCK_EX)  # noqa: SIM115

    def _open(self) -> None:
        stored = self._stack.enter_context(Index(self._folder).catalogue(self._system))
        if isinstance(stored, Catalogue):
            self.catalogue = stored
            return
        count, dropped = stored.extent()
        live = set(range(count)).difference(dropped)
        with self.catalogue.db:
            for number, row in stored.rows(range(count)).items():
                self.catalogue.add(number, row, live=number in live)

    def put(self, entry: Entry, voices: Sequence[IndexedVoice]) -> None:
        """It takes the place of any recording with its key and channel. Without voices, that is dropped."""
        self._changes.append((entry, voices))

    def _write(self, folder: Path, changes: list[tuple[Entry, Sequence[IndexedVoice]]]) -> None:
        count = len(self.catalogue)
        if vectors := [voice.vector for _, voices in changes for voice in voices]:
            if count:
                Index(folder)._check_vectors(count, len(vectors[0]))
            with open(folder / _VECTORS, "ab") as stream:
                stream.truncate(4 * count * len(vectors[0]))  # What a writer that was killed has left.
                stream.write(np.array(vectors, "<f4").data)
                stream.flush()
                os.fsync(stream.fileno())
        with self.catalogue.db:
            for entry, voices in changes:
                self.catalogue.drop(entry.source)
                for number, voice in enumerate(voices, count):
                    self.catalogue.add(number, Row(entry, voice.turns), voice.vectors)
                count += len(voices)
        if self.catalogue is self._temporary:
            self.catalogue.save(folder / DATABASE)
            write_json(folder / MANIFEST, *_KIND, {"system": self._system.binding("index")})
            (folder / OLD_LIST).unlink(missing_ok=True)

    def commit(self) -> bool:
        """Make any changes so far part of the index, and say if there were some. After a failure, use it no more."""
        changes, self._changes = self._changes, []
        if not changes:
            return False
        if self.is_new:
            with new_folder(self._folder, 0o700) as out:
                self._lock(out)
                self._write(out, changes)
            self.is_new = False
        else:
            self._write(self._folder, changes)
        if self.catalogue is self._temporary:
            self._open()
        return True


@contextmanager
def open_index_writer(system: System, folder: Path) -> Iterator[IndexWriter]:
    """Yield a writer. What it has been given is kept, however the block ends."""
    with ExitStack() as stack:
        writer = IndexWriter(system, folder, stack)
        try:
            yield writer
        finally:
            writer.commit()
