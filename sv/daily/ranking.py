"""Ranking an index against a query recording."""

import logging
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.daily.index import Index, Match, search_vector
from sv.daily.parts import Features
from sv.daily.sources import SourceReader
from sv.daily.system import GenderSettings, Speech, System
from sv.errors import InputError, NoSpeechError
from sv.io.objects import located
from sv.io.streams import Name
from sv.progress import progress
from sv.settings import setting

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


def _features_now(system: System, match: Match, samples: FloatArray, rate: int) -> Features | None:
    """The features of an indexed recording, or None if it was indexed for a sound that is not speech."""

    def is_indexed(features: Features) -> bool:
        return bool(features[1].any() and search_vector(system, features) @ match.vector > _SAME_AUDIO)

    features = None
    with suppress(NoSpeechError):
        features = system.analyse(samples, rate, 0).features
    if not ((features and is_indexed(features)) or is_indexed(system.unselected_features(samples, rate))):
        raise InputError("its audio has changed since it was indexed; index the recordings again")
    return features


def _rescore(system: System, query: Speech, gender: str, nearest: list[Match]) -> list[Hit]:
    """Enrol the query as a nameless speaker, and verify each recording against it."""
    part, reader, matches, tests = system.part_for(gender, [query.features]), SourceReader(), [], []
    for match in progress(nearest, "recordings", len(nearest)):
        with located(f"cannot rescore {match.source.key}"):
            features = _features_now(system, match, *reader.read(match.source))
        if features:
            matches.append(match)
            tests.append(part.supervectors([features]))
        else:
            log.warning("Leaving out %s: no speech", match.source.key)
    if not tests:
        return []
    model = part.train("", [part.supervectors(system.for_enrolment(query))])
    llrs = part.llrs({"": model}, [np.vstack(own) for own in zip(*tests, strict=True)])[0].tolist()
    ranked = sorted(zip(matches, llrs, strict=True), key=lambda entry: -entry[1])
    return [Hit(match.source.key, match.similarity, llr) for match, llr in ranked]


def search(system: System, index: Index, file: Name, settings: SearchSettings = SearchSettings()) -> list[Hit]:
    """The indexed recordings that sound most like the speaker of a file, the best first."""
    system.check_owns(index.folder, index.system_id)
    query = system.listen(file, settings)
    nearest = index.nearest(search_vector(system, query.features), max(settings.top, settings.rescore))
    if not settings.rescore:
        return [Hit(match.source.key, match.similarity) for match in nearest]
    return _rescore(system, query, settings.gender, nearest)[: settings.top]
