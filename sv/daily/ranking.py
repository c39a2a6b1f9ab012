"""Ranking an index against a query recording."""

from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.daily.index import Index, search_vector
from sv.daily.sources import Source, SourceReader
from sv.errors import InputError
from sv.io.kaldi.objects import located
from sv.io.streams import Name
from sv.progress import progress
from sv.settings import setting
from sv.system.speech import GenderSettings, Speech
from sv.system.system import System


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


def _rescore(
    system: System, query: Speech, wanted: FloatArray, gender: str, nearest: list[tuple[Source, float]]
) -> list[float]:
    """Enrol the query as a nameless speaker, and verify each recording against it."""
    part, reader, tests = system.part_for(gender, [query]), SourceReader(), []
    for source, similarity in progress(nearest, "recordings", len(nearest)):
        with located(f"cannot rescore {source.key}"):
            speech = system.analyse(*reader.read(source), 0)
            if abs(search_vector(system, speech) @ wanted - similarity) > 1e-3:
                raise InputError("its audio has changed since it was indexed; index the recordings again")
            tests.append(part.vectors([speech]))
    model = part.train("", [part.vectors(system.for_enrolment(query))])
    llrs = part.llrs({"": model}, [np.vstack(own) for own in zip(*tests, strict=True)])
    return [float(llr) for llr in llrs[0]]


def search(system: System, index: Index, file: Name, settings: SearchSettings = SearchSettings()) -> list[Hit]:
    """The indexed recordings that sound most like the speaker of a file, the best first."""
    system.check_owns("index", index.folder, index.system_id)
    query = system.listen(file, settings)
    wanted = search_vector(system, query)
    nearest = index.nearest(wanted, max(settings.top, settings.rescore))
    if not settings.rescore:
        return [Hit(source.key, similarity) for source, similarity in nearest]
    llrs = _rescore(system, query, wanted, settings.gender, nearest)
    ranked = sorted(zip(nearest, llrs, strict=True), key=lambda entry: -entry[1])
    return [Hit(source.key, similarity, llr) for (source, similarity), llr in ranked[: settings.top]]
