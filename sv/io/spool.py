"""Several passes over arrays that can be had only once, and may not fit in memory."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from sv.arrays import FloatArray


@contextmanager
def spooled(arrays: Iterable[FloatArray]) -> Iterator[Callable[[], Iterator[FloatArray]]]:
    """Yield a function that starts a pass. The first keeps the arrays in a temporary file, and must be finished."""
    remaining = iter(arrays)

    def one_pass() -> Iterator[FloatArray]:
        spool.seek(0)
        while spool.peek(1):
            yield np.load(spool)
        for array in remaining:
            np.save(spool, array)
            yield array

    with tempfile.TemporaryFile() as spool:
        yield one_pass
