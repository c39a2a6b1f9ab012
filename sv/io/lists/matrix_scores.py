"""Scores as a binary matrix, for a file whose name ends in `.smat`. It takes four bytes a pair, where text takes fifty.

Three lines of text give the format and its version, the models and the tests. The scores follow as little-endian
float32, a row for each model, with NaN for a pair that has none.
"""

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.lists.trials import Trials
from sv.io.streams import Name, open_input, open_output

MAX_PAIRS = 500_000_000
_FORMAT = b"sv-scores 1\n"


def check_size(models: int, tests: int, name: object) -> None:
    if models * tests > MAX_PAIRS:
        raise InputError(f"{name}: {models} models by {tests} tests is over the limit of {MAX_PAIRS} pairs; split it")


def is_matrix_name(name: Name) -> bool:
    return str(name).endswith(".smat")


def read_score_matrix(name: Name) -> tuple[Trials, FloatArray]:
    with open_input(name) as stream:
        if stream.readline(len(_FORMAT)) != _FORMAT:
            raise InputError(f"{name}: not a score matrix of a version that this release reads")
        models, tests = (stream.readline().decode(errors="replace").split() for _ in range(2))
        content = stream.read()
    if not content or len(content) != 4 * len(models) * len(tests):
        raise InputError(f"{name}: truncated or damaged; it should hold {len(models)} by {len(tests)} scores")
    values = np.frombuffer(content, "<f4").reshape(len(models), len(tests))
    if np.isinf(values).any():
        raise InputError(f"{name}: {np.isinf(values).sum()} scores are infinite")
    rows, columns = (index.astype(np.int32) for index in np.nonzero(np.isfinite(values)))
    return Trials(models, tests, rows, columns), values[rows, columns].astype(np.float64)


def write_score_matrix(name: Name, trials: Trials, scores: FloatArray) -> None:
    check_size(len(trials.models), len(trials.tests), name)
    values = np.full((len(trials.models), len(trials.tests)), np.nan, "<f4")
    values[trials.model_index, trials.test_index] = scores
    with open_output(name) as stream:
        stream.write(_FORMAT + "".join(f"{' '.join(ids)}\n" for ids in (trials.models, trials.tests)).encode())
        stream.write(values.data)
