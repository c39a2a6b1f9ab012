"""A user's table of vectors, checked as it is imported."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.kaldi.tables import read_arrays
from sv.io.origin import agree, origin_of
from sv.io.text import read_table
from sv.progress import progress


def usable_vectors(
    table: Path, utts: Collection[str], reasons: dict[str, str], training: str = ""
) -> Iterator[tuple[str, FloatArray]]:
    """The vectors of these utterances. Why any has none that can be used is added to `reasons`.

    Args:
        training: The rspecifier of the vectors that they must match, in dimension and in any known origin.
    """
    if not table.is_file():
        raise InputError(f"{table.parent} has no {table.name}; put the vectors there, or name their table in --vectors")
    listed = read_table(table).keys() & set(utts)
    reasons |= {utt: f"not in {table.name}" for utt in utts if utt not in listed}
    dim = len(next(read_arrays(training, ndim=1))[1]) if training else None
    if training:
        agree(("the training data", origin_of(training)), (table.name, origin_of(f"scp:{table}")))
    for utt, vector in progress(read_arrays(f"scp:{table}", ndim=1, dim=dim, keys=listed), "vectors", len(listed)):
        if vector.any():
            yield utt, np.asarray(vector, np.float32)
        else:
            reasons[utt] = "its vector is all zeros"
