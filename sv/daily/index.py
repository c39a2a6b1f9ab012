"""An archive of recordings as anchor vectors of unit length, on disk."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sv.arrays import FloatArray
from sv.daily.sources import Source, SourceReader, find_sources
from sv.errors import InputError, UnusableError
from sv.io.folders import new_folder
from sv.io.streams import Name, open_output
from sv.io.text import read_json, write_json
from sv.models.distances import unit_length
from sv.progress import Skips, SkipSettings, progress
from sv.system.speech import AudioSettings, Speech
from sv.system.system import System

_KIND = "sv-index", 1
_BLOCK_VALUES = 1 << 17  # Stays in the processor's cache between its two uses.


class Match(NamedTuple):
    """An indexed recording, its cosine with a query, and the `search_vector` that is stored for it."""

    source: Source
    similarity: float
    vector: FloatArray


def search_vector(system: System, speech: Speech) -> FloatArray:
    """The product of two is the cosine of their anchor vectors, averaged over the genders' anchors."""
    streams = [part.search_stream for part in system.parts.values()]
    if not all(streams):
        raise InputError("the system has no stream to search with; train it with an anchor stream in --streams")
    vectors = [unit_length(stream.extractor.vector(speech)[None]) for stream in streams if stream]
    return unit_length(np.hstack(vectors)).ravel()


def write_index(system: System, folder: Path, entries: Iterable[tuple[Source, FloatArray]]) -> None:
    count = 0
    with new_folder(folder, 0o700) as out:
        with open_output(out / "recordings.jsonl") as sources, open_output(out / "vectors.f32") as vectors:
            for source, vector in entries:
                sources.write(f"{json.dumps(source)}\n".encode())
                vectors.write(vector.astype("<f4").tobytes())
                count += 1
        if not count:
            raise InputError("found no usable recording to index")
        write_json(out / "index.json", *_KIND, {"system": system.binding("index"), "recordings": count})


def build_index(
    system: System, folder: Name, audio: Name | Iterable[Name], settings: AudioSettings = AudioSettings()
) -> dict[str, str]:
    """Index files, folders and `scp:<wav.scp>` into a new folder. Returns what was unusable, with the reasons."""
    sources = find_sources([audio] if isinstance(audio, str | Path) else audio, settings)
    reader, skips = SourceReader(), Skips(SkipSettings(max_skipped=100))

    def entries() -> Iterator[tuple[Source, FloatArray]]:
        for source in progress(sources, "recordings", len(sources)):
            try:
                yield source, search_vector(system, system.analyse(*reader.read(source), settings.min_speech))
            except UnusableError as error:
                skips.add(source.key, error)

    write_index(system, Path(folder), entries())
    skips.close(len(sources) - len(skips.reasons))
    return skips.reasons


class Index:
    """The folder that `build_index` wrote. A query reads it in blocks, so it need not fit in memory."""

    def __init__(self, folder: Name) -> None:
        self.folder = Path(folder).absolute()
        if not (self.folder / "index.json").is_file():
            raise InputError(f"{folder} is not an index: it has no index.json; index_recordings.py makes one")
        document = read_json(self.folder / "index.json", *_KIND)
        self.system_id, self._count = document.get("system"), document.get("recordings")

    def _damaged(self, name: str) -> InputError:
        return InputError(f"the index {self.folder} is damaged, in {name}; index the recordings again")

    def _similarities(self, query: FloatArray) -> FloatArray:
        path, parts = self.folder / "vectors.f32", []
        if not self._count or path.stat().st_size / (4 * len(query)) != self._count:
            raise self._damaged(path.name)
        buffer = np.empty((-(-_BLOCK_VALUES // len(query)), len(query)), "<f4")
        with open(path, "rb") as stream, np.errstate(all="ignore"):
            while size := stream.readinto(buffer.data):
                block = buffer[: size // buffer[0].nbytes]
                if not np.abs(np.vecdot(block, block) - 1).max() < 1e-4:
                    raise self._damaged(path.name)
                parts.append(block @ query)
        return np.concatenate(parts)

    def _sources(self, rows: list[int]) -> list[Source]:
        path, lines, count = self.folder / "recordings.jsonl", dict.fromkeys(rows, b""), 0
        with open(path, "rb") as stream:
            for count, line in enumerate(stream, 1):
                if count - 1 in lines:
                    lines[count - 1] = line
        if count != self._count:
            raise self._damaged(path.name)
        try:
            return [Source(*json.loads(line)) for line in lines.values()]
        except (ValueError, TypeError):
            raise self._damaged(path.name) from None

    def nearest(self, query: FloatArray, count: int) -> list[Match]:
        """The recordings most like a `search_vector`, the best first. Ties go in the order of the index."""
        scores = self._similarities(query)
        rows = np.flatnonzero(scores >= np.partition(scores, -min(count, len(scores)))[-min(count, len(scores))])
        rows = rows[np.argsort(-scores[rows], kind="stable")[:count]]
        vectors = np.memmap(self.folder / "vectors.f32", "<f4", "r").reshape(-1, len(query))[rows]
        return list(map(Match, self._sources(rows.tolist()), scores[rows].tolist(), vectors))
