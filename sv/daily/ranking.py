"""Ranking an index against a query recording."""

import logging
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.daily.index import Index, Match, search_vector
from sv.daily.sources import SourceReader
from sv.errors import InputError, NoSpeechError
from sv.io.kaldi.objects import located
from sv.io.streams import Name
from sv.progress import progress
from sv.settings import setting
from sv.system.speech import GenderSettings, Speech
from sv.system.system import System

log = logging.getLogger(__name__)

# Another dither leaves a recording's vector a cosine of 0.994 or more. The same speaker's next sentence has under 0.8.
_SAME_AUDIO = 0.98


@dataclass(frozen=True)
class SearchSettings(GenderSettings):
    top: int = setting(10, "Number of recordings to give", minimum=1)
    rescore: int = setting(0, "Reorder this many of the best (at least --top) by the SVM system's LLR", minimum=0)


@dataclass(frozen=True)
class Hit:
    """A recording, the cosine of its anchor vector with the query's, and its LLR if it was rescored."""

    key: str
    similarity: float
    llr: float | None = None


def _speech_now(system: System, match: Match, samples: FloatArray, rate: int) -> Speech | None:
    """The speech of an indexed recording, or None if it was indexed for a sound that is not speech."""

    def is_indexed(speech: Speech) -> bool:
        return bool(speech.seconds and search_vector(system, speech) @ match.vector > _SAME_AUDIO)

    speech = None
    with suppress(NoSpeechError):
        speech = system.analyse(samples, rate, 0)
    if not ((speech and is_indexed(speech)) or is_indexed(system.unselected(samples, rate))):
        raise InputError("its audio has changed since it was indexed; index the recordings again")
    return speech


def _rescore(system: System, query: Speech, gender: str, nearest: list[Match]) -> list[Hit]:
    """Enrol the query as a nameless speaker, and verify each recording against it."""
    part, reader, matches, tests = system.part_for(gender, [query]), SourceReader(), [], []
    for match in progress(nearest, "recordings", len(nearest)):
        with located(f"cannot rescore {match.source.key}"):
            speech = _speech_now(system, match, *reader.read(match.source))
        if speech:
            matches.append(match)
            tests.append(part.vectors([speech]))
        else:
            log.warning("Leaving out %s: no speech", match.source.key)
    if not tests:
        return []
    model = part.train("", [part.vectors(system.for_enrolment(query))])
    llrs = part.llrs({"": model}, [np.vstack(own) for own in zip(*tests, strict=True)])[0].tolist()
    ranked = sorted(zip(matches, llrs, strict=True), key=lambda entry: -entry[1])
    return [Hit(match.source.key, match.similarity, llr) for match, llr in ranked]


def search(system: System, index: Index, file: Name, settings: SearchSettings = SearchSettings()) -> list[Hit]:
    """The indexed recordings that sound most like the speaker of a file, the best first."""
    system.check_owns("index", index.folder, index.system_id)
    query = system.listen(file, settings)
    nearest = index.nearest(search_vector(system, query), max(settings.top, settings.rescore))
    if not settings.rescore:
        return [Hit(match.source.key, match.similarity) for match in nearest]
    return _rescore(system, query, settings.gender, nearest)[: settings.top]
