"""A user's table of vectors, checked as it is imported."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.kaldi.tables import open_locations
from sv.io.origin import Origin, agree, agree_in_projection, origin_of
from sv.io.streams import split_offset, split_range
from sv.progress import progress


def usable_vectors(
    table: Path, locations: Mapping[str, str], utts: Collection[str], reasons: dict[str, str], dim: int, origin: Origin
) -> Iterator[tuple[str, FloatArray]]:
    """The vectors of these utterances. Why any has none that can be used is added to `reasons`.

    Args:
        locations: The lines of the scp file `table`.
        dim: That of the training vectors, which these must match, as they must their `origin`. 0 if these are they.
    """
    lines = {utt: (str(table), locations[utt]) for utt in utts if utt in locations}
    reasons |= {utt: f"not in {table.name}" for utt in utts if utt not in lines}
    files = dict.fromkeys(split_offset(split_range(location)[0])[0] for _, location in lines.values())
    agree(("the training data", origin), (table.name, agree_in_projection(*((f, origin_of(Path(f))) for f in files))))
    with open_locations(str(table), lines, 1) as vectors:
        for utt, vector in progress(vectors.items(), "vectors", len(lines)):
            if len(vector) != (dim := dim or len(vector)):
                raise InputError(f"{table}: {utt} has dimension {len(vector)}, but {dim} is needed")
            if vector.any():
                yield utt, np.asarray(vector, np.float32)
            else:
                reasons[utt] = "its vector is all zeros"
