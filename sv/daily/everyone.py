"""Scoring all the speakers of a store, in memory that does not grow with it."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np

from sv.arrays import FloatArray
from sv.daily.store import Store, Transaction
from sv.progress import progress
from sv.system.part import Model, Part
from sv.system.system import System

log = logging.getLogger(__name__)

_BLOCK_SPEAKERS = 500
_MAX_WITHOUT_MOMENTS = 200  # Computing so many at each identification is quick enough.


def _blocks(stored: Transaction, names: Sequence[str]) -> Iterator[dict[str, Model]]:
    starts = range(0, len(names), _BLOCK_SPEAKERS)
    for start in progress(starts, "blocks of speakers", len(starts)):
        yield {name: stored.model(name) for name in names[start : start + _BLOCK_SPEAKERS]}


def keep_moments(system: System, store: Store) -> None:
    """Store the Z-norm moments of those who enrolled with another system or release, if they are many."""
    with store.transaction(system) as stored:
        count = stored.count_without_moments(system)
    if count <= _MAX_WITHOUT_MOMENTS or not store.is_writable:
        return
    log.info("Normalising %d speakers for this system, which is done only once", count)
    with store.transaction(system, write=True) as stored:
        for part in system.parts.values():
            names = stored.names(part.gender)
            for models in _blocks(stored, sorted(set(names) - stored.moments(system, names).keys())):
                stored.put_moments(system, part.moments(models))


def score_everyone(
    system: System, stored: Transaction, part: Part, names: Sequence[str], tests: Sequence[FloatArray]
) -> FloatArray:
    """The main score, (speakers, tests)."""
    return np.vstack([part.llrs(models, tests, stored.moments(system, models)) for models in _blocks(stored, names)])
