"""Scoring all the speakers of a store, in memory that does not grow with it."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np

from sv.arrays import FloatArray
from sv.daily.store import Store, Transaction
from sv.progress import progress
from sv.system.part import Part, Vectors
from sv.system.system import System

log = logging.getLogger(__name__)

_BLOCK_SPEAKERS = 500
_MAX_WITHOUT_MOMENTS = 200  # Computing so many at each identification is quick enough.


def _blocks(names: Sequence[str]) -> Iterator[Sequence[str]]:
    starts = range(0, len(names), _BLOCK_SPEAKERS)
    return (names[start : start + _BLOCK_SPEAKERS] for start in progress(starts, "blocks of speakers", len(starts)))


def keep_moments(system: System, store: Store) -> None:
    """Store the Z-norm moments of those who enrolled with another system or release, if they are many."""
    with store.transaction(system) as stored:
        count = stored.count_without_moments(system)
        if count <= _MAX_WITHOUT_MOMENTS or not store.is_writable:
            return
        everyone = {part: stored.names(part.gender) for part in system.parts.values()}
        lacking = {part: sorted(set(names) - stored.moments(system, names).keys()) for part, names in everyone.items()}
    log.info("Normalising %d speakers for this system, which is done only once", count)
    for part, names in lacking.items():
        for block in _blocks(names):
            with store.transaction(system, write=True) as stored:  # Others get their turn between two blocks.
                models = {name: stored.model(part, name) for name in block if stored.gender(name) == part.gender}
                stored.put_moments(system, part.moments(models))


def score_everyone(system: System, stored: Transaction, part: Part, names: Sequence[str], tests: Vectors) -> FloatArray:
    """The main score, (speakers, tests)."""
    blocks = ({name: stored.model(part, name) for name in block} for block in _blocks(names))
    return np.vstack([part.llrs(models, tests, stored.moments(system, models)) for models in blocks])
