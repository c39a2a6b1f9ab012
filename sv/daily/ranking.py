"""Ranking an index against a query recording."""

import logging
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from sv.daily.index import Index, Match, search_vector
from sv.daily.results import Hit
from sv.daily.sources import SourceReader
from sv.errors import InputError, NoSpeechError
from sv.io.kaldi.objects import located
from sv.progress import progress
from sv.recording import Audio, GenderSettings, Recording
from sv.settings import setting
from sv.system.system import System

log = logging.getLogger(__name__)

# Another dither leaves a recording's vector a cosine of 0.994 or more. The same speaker's next sentence has under 0.8.
_SAME_AUDIO = 0.98


@dataclass(frozen=True)
class SearchSettings(GenderSettings):
    top: int = setting(10, "Number of recordings to give", minimum=1)
    rescore: int = setting(0, "Reorder this many of the best (at least --top) by the SVM system's LLR", minimum=0)


def _speech_now(system: System, match: Match, recording: Recording) -> Recording | None:
    """An indexed recording as the system hears it, or None if it was indexed for a sound that is not speech."""
    heard = None
    with suppress(NoSpeechError):
        heard = system.hear(recording)
        if search_vector(system, heard) @ match.vector > _SAME_AUDIO:
            return heard
    with suppress(NoSpeechError):
        if search_vector(system, system.hear(recording, speech_only=False)) @ match.vector > _SAME_AUDIO:
            return heard
    raise InputError("its audio has changed since it was indexed; index the recordings again")


def _rescore(system: System, query: Recording, gender: str, nearest: list[Match]) -> list[Hit]:
    """Enrol the query as a nameless speaker, and verify each recording against it."""
    part, reader, matches, tests = system.part_for(gender, [query]), SourceReader(), [], []
    for match in progress(nearest, "recordings", len(nearest)):
        with located(f"cannot rescore {match.source.key}"):
            heard = _speech_now(system, match, reader.read(match.source))
        if heard:
            matches.append(match)
            tests.append(part.vectors([heard]))
        else:
            log.warning("Leaving out %s: no speech", match.source.key)
    if not tests:
        return []
    model = part.train("", [part.vectors(system.for_enrolment(query))])
    llrs = part.llrs({"": model}, [np.vstack(own) for own in zip(*tests, strict=True)])[0].tolist()
    ranked = sorted(zip(matches, llrs, strict=True), key=lambda entry: -entry[1])
    return [Hit(match.source.key, match.similarity, llr) for match, llr in ranked]


def search(system: System, index: Index, file: Audio, settings: SearchSettings = SearchSettings()) -> list[Hit]:
    """The indexed recordings that sound most like the speaker of a file, the best first."""
    system.check_owns("index", index.folder, index.system_id)
    query = system.listen(file, settings)
    nearest = index.nearest(search_vector(system, query), max(settings.top, settings.rescore))
    if not settings.rescore:
        return [Hit(match.source.key, match.similarity) for match in nearest]
    return _rescore(system, query, settings.gender, nearest)[: settings.top]
