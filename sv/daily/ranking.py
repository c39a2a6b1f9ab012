"""Searching an index for the speaker of a recording, or for one who is enrolled."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sv.arrays import FloatArray
from sv.daily.catalogue import Catalogue, OldCatalogue, Row
from sv.daily.index import Index, scoring_extractors, search_vector
from sv.daily.results import Hit
from sv.daily.sources import SourceReader
from sv.daily.stamps import side
from sv.daily.store import Store, normal_name
from sv.daily.voices import listed, separate
from sv.errors import InputError, NoSpeechError, UnusableError
from sv.io.kaldi.objects import located
from sv.models.cosine import on_sphere
from sv.progress import progress
from sv.recording import Audio, GenderSettings, Recording
from sv.scoring.hits import hit_threshold
from sv.settings import setting
from sv.system.part import Model, Part, Vectors
from sv.system.system import System

log = logging.getLogger(__name__)

# Another dither leaves a recording's vector a cosine of 0.994 or more. The same speaker's next sentence has under 0.8.
_SAME_AUDIO = 0.98
_SHORTLIST, _SAMPLE, _BLOCK = 200, 500, 2000
_NO_VECTORS = "were indexed by an earlier release or another system; run index_recordings.py on them again"


@dataclass(frozen=True)
class SearchSettings(GenderSettings):
    top: int = setting(10, "Give at most this many hits", minimum=1)
    all: bool = setting(False, "Give the best hits even if they are unlikely")
    rescore: int = setting(
        0, f"Give an LLR to this many of the nearest, if over {_SHORTLIST} or if that takes their audio", minimum=0
    )
    voice: int = setting(0, "If the query holds several voices, seek this one, from 1", minimum=0)


@dataclass
class _Sought:
    """A speaker, and a catalogue to score against them. `train` gives their model, once that is needed."""

    system: System
    catalogue: Catalogue | OldCatalogue
    part: Part
    name: str
    train: Callable[[], Model]

    @cached_property
    def _prepared(self) -> tuple[dict[str, Model], dict[str, FloatArray]]:
        models = {self.name: self.train()}
        return models, self.part.moments(models)

    def llrs(self, tests: Vectors) -> FloatArray:
        return np.ravel(self.part.llrs(self._prepared[0], tests, self._prepared[1]))

    def vectors(self, rows: Sequence[int]) -> tuple[list[int], Vectors]:
        """Those of the rows that the index holds vectors for, and those vectors."""
        found, vectors = self.catalogue.vectors(rows, self.system.binding("store"))
        extractors = scoring_extractors(self.system)
        return found, [vectors[extractors.index(stream.extractor)] for stream in self.part.fitted] if found else []

    def stored_llrs(self, rows: Sequence[int]) -> dict[int, float]:
        llrs: dict[int, float] = {}
        starts = range(0, len(rows), _BLOCK)
        for start in progress(starts, "blocks of voices", len(starts)):
            found, tests = self.vectors(rows[start : start + _BLOCK])
            llrs.update(zip(found, self.llrs(tests).tolist() if found else [], strict=True))
        return llrs


def _live_rows(index: Index, catalogue: Catalogue | OldCatalogue) -> tuple[int, list[int]]:
    count, dropped = catalogue.extent()
    if len(dropped) == count:
        raise InputError(f"every recording has been dropped from the index {index.folder}; index some again")
    return count, dropped


def _best(catalogue: Catalogue | OldCatalogue, scores: FloatArray, count: int) -> dict[int, Row]:
    """The rows with the highest scores, the best first. Ties go in the order of their keys."""
    least = np.partition(scores, -min(count, len(scores)))[-min(count, len(scores))]
    numbers = np.flatnonzero((scores >= least) & (scores > -np.inf)).tolist()
    rows = catalogue.rows(numbers)
    return {n: rows[n] for n in sorted(numbers, key=lambda n: (-scores[n], rows[n].entry.source))[:count]}


def _hit(row: Row, similarity: float, llr: float | None) -> Hit:
    source = row.entry.source
    turns = tuple((round(source.start + start, 2), round(source.start + end, 2)) for start, end in row.turns)
    channel = side(source)[0]
    return Hit(source.key, float(similarity), llr, turns or None, channel if turns and channel >= 0 else None)


def _shown(sought: _Sought, hits: Sequence[Hit], count: int, settings: SearchSettings) -> list[Hit]:
    """The likely hits among `count` voices, the best first. An index's older rows follow, as they cannot be judged."""
    hits = sorted(hits, key=lambda hit: np.inf if hit.llr is None else -hit.llr)
    if not settings.all and any(hit.turns and hit.llr is not None for hit in hits):
        sample = np.array(list(sought.stored_llrs(sought.catalogue.sample(_SAMPLE)).values()))
        threshold, best = hit_threshold(count, sample, sought.part.is_pretrained), hits[0]
        if not (hits := [hit for hit in hits if hit.llr is None or hit.llr >= threshold]):
            log.info("No voice reaches an LLR of %.1f; the best has %.1f, and --all shows it", threshold, best.llr)
    return hits[: settings.top]


def _speech_now(system: System, recording: Recording, indexed: FloatArray) -> Recording | None:
    """An indexed recording as the system hears it, or None if it was indexed for a sound that is not speech."""
    heard = None
    with suppress(NoSpeechError):
        heard = system.hear(recording)
        if search_vector(system, heard) @ indexed > _SAME_AUDIO:
            return heard
    with suppress(NoSpeechError):
        if search_vector(system, system.hear(recording, speech_only=False)) @ indexed > _SAME_AUDIO:
            return heard
    raise InputError("its audio has changed since it was indexed; index the recordings again")


def _rescored(sought: _Sought, index: Index, rows: Mapping[int, Row], dim: int) -> dict[int, float]:
    """The LLRs of whole recordings, from their audio."""
    reader, llrs = SourceReader(), {}
    for number, row in progress(rows.items(), "recordings", len(rows)):
        with located(f"cannot rescore {row.entry.source.key}"):
            heard = _speech_now(sought.system, reader.read(row.entry.source), index.vector(number, dim))
        if heard:
            llrs[number] = float(sought.llrs(sought.part.vectors([heard]))[0])
        else:
            log.warning("Leaving out %s: no speech", row.entry.source.key)
    return llrs


def _query_voice(system: System, heard: Recording, settings: SearchSettings) -> Recording:
    voices = separate(system, heard, settings.min_speech)
    if len(chosen := [voice for voice in voices if settings.voice in (0, voice.number)]) != 1:
        raise UnusableError(f"{heard.name}: choose one of its voices with --voice: {listed(system, voices)}")
    return chosen[0].recording


def search(system: System, index: Index, file: Audio, settings: SearchSettings = SearchSettings()) -> list[Hit]:
    """The indexed voices that are likely to be the speaker of a file, the best first."""
    with index.catalogue(system) as catalogue:
        query = _query_voice(system, system.listen(file, settings), settings)
        part = system.part_for(settings.gender, [query])
        sought = _Sought(
            system, catalogue, part, "", lambda: part.train("", [part.vectors(system.for_enrolment(query))])
        )
        vector, (count, dropped) = search_vector(system, query), _live_rows(index, catalogue)
        similarities = index.similarities(count, vector)
        similarities[dropped] = -np.inf
        rows = _best(catalogue, similarities, max(settings.top, settings.rescore, _SHORTLIST))
        llrs = sought.stored_llrs(list(rows))
        if settings.rescore:
            nearest = list(rows)[: max(settings.top, settings.rescore)]
            llrs |= _rescored(sought, index, {n: rows[n] for n in nearest if n not in llrs}, len(vector))
            rows = {number: row for number, row in rows.items() if number in llrs}
        hits = [_hit(row, similarities[number], llrs.get(number)) for number, row in rows.items()]
        hits = _shown(sought, hits, count - len(dropped), settings)
    if any(hit.llr is None for hit in hits):
        log.warning("Hits without an LLR may be anyone. They %s", _NO_VECTORS)
    return hits


def search_speaker(
    system: System, index: Index, store: Store, name: str, settings: SearchSettings = SearchSettings()
) -> list[Hit]:
    """The indexed voices that are likely to be an enrolled speaker, the best first. Every voice is scored."""
    name = normal_name(name)
    with store.transaction(system) as stored:
        part = system.parts[stored.require(name)]
        model, recordings = stored.model(part, name), stored.recordings(name)
    enrolled = np.mean([each.vectors[0][0] for each in recordings.values()], axis=0)
    with index.catalogue(system) as catalogue:
        sought, (count, dropped) = _Sought(system, catalogue, part, name, lambda: model), _live_rows(index, catalogue)
        live = np.delete(np.arange(count), dropped).tolist()
        if not (llrs := sought.stored_llrs(live)):
            raise InputError(f"{index.folder} cannot be searched by name, as its recordings {_NO_VECTORS}")
        if len(llrs) < len(live):
            log.warning("%d of %d voices are not searched, as they %s", len(live) - len(llrs), len(live), _NO_VECTORS)
        scores = np.full(count, -np.inf)
        scores[list(llrs)] = list(llrs.values())
        rows = _best(catalogue, scores, settings.top)
        found, vectors = sought.vectors(list(rows))
        similarities = dict(zip(found, on_sphere(vectors[0]) @ on_sphere(enrolled[None])[0], strict=True))
        return _shown(sought, [_hit(row, similarities[n], llrs[n]) for n, row in rows.items()], len(live), settings)
