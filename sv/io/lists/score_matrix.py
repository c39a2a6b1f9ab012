"""Between lists of trials and matrices of scores."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.errors import InputError, examples
from sv.io.lists.matrix_scores import check_size
from sv.io.lists.scores import read_scores, write_scores
from sv.io.lists.trials import Trials
from sv.io.streams import Name

_BLOCK_PAIRS = 1 << 23
_SPARSE = 30  # A matrix product gives about so many scores in the time that one takes alone.
_PAIRS_IN_CACHE = 256


def positions(ids: Sequence[str], among: Sequence[str]) -> IntArray:
    """Where each id stands in the other list, or -1."""
    position = {key: index for index, key in enumerate(among)}
    return np.array([position.get(key, -1) for key in ids], np.int32)


def all_pairs(models: Sequence[str], tests: Sequence[str]) -> Trials:
    check_size(len(models), len(tests), "all pairs")
    rows, columns = np.indices((len(models), len(tests)), np.int32).reshape(2, -1)
    return Trials(list(models), list(tests), rows, columns)


@dataclass(frozen=True)
class ScoreMatrix:
    """(models, tests) of scores, with NaN for a pair that has none."""

    models: Sequence[str]
    tests: Sequence[str]
    values: FloatArray

    @classmethod
    def of(cls, trials: Trials, scores: FloatArray, name: Name) -> "ScoreMatrix":
        check_size(len(trials.models), len(trials.tests), name)
        values = np.full((len(trials.models), len(trials.tests)), np.nan)
        values[trials.model_index, trials.test_index] = scores
        return cls(trials.models, trials.tests, values)

    @classmethod
    def read(cls, name: Name) -> "ScoreMatrix":
        return cls.of(*read_scores(name), name)

    def pick(self, trials: Trials) -> FloatArray:
        """The score of each trial, by its ids, or NaN."""
        rows = positions(trials.models, self.models)[trials.model_index]
        columns = positions(trials.tests, self.tests)[trials.test_index]
        return np.where((rows < 0) | (columns < 0), np.nan, self.values[rows, columns])

    def complete(self, models: Sequence[str], tests: Sequence[str], name: Name) -> FloatArray:
        """The scores of all these models on all these tests. A missing one is an error."""
        pairs = all_pairs(models, tests)
        scores = self.pick(pairs)
        if (missing := np.isnan(scores)).any():
            raise InputError(
                f"{name}: every model needs a score on every segment, but {missing.sum()} of {len(pairs)} are "
                f"missing: {examples(pairs.pairs(missing))}"
            )
        return scores.reshape(len(models), len(tests))


def blocks_of_tests(trials: Trials, tests_per_block: int) -> Iterator[tuple[slice, IntArray]]:
    """Runs of `trials.tests`, each with the numbers of its trials."""
    # As a stable argsort, which takes five times as long.
    order = np.sort(trials.test_index.astype(np.int64) * len(trials) + np.arange(len(trials))) % len(trials)
    starts = range(0, len(trials.tests), tests_per_block)
    blocks = np.split(order, trials.test_index[order].searchsorted(starts[1:]))
    return ((slice(start, start + tests_per_block), block) for start, block in zip(starts, blocks, strict=True))


def write_scored(name: Name, trials: Trials, scores: FloatArray) -> None:
    """Write the trials whose score is not NaN."""
    scored = ~np.isnan(scores)
    write_scores(name, trials if scored.all() else trials.select(scored), scores[scored])


def score_trials(
    trials: Trials, models: FloatArray, tests: FloatArray, score: Callable[[FloatArray, FloatArray], FloatArray]
) -> FloatArray:
    """Score a list in blocks of tests, each against the models that it is tried with.

    Args:
        models: One row for each of `trials.models`, and `tests` likewise.
        score: Gives (models, tests) from two sets of rows.
    """
    scores = np.empty(len(trials))
    for run, block in blocks_of_tests(trials, max(64, _BLOCK_PAIRS // len(models))):
        used, rows = np.unique(trials.model_index[block], return_inverse=True)
        scores[block] = score(models[used], tests[run])[rows, trials.test_index[block] - run.start]
    return scores


def score_products(
    trials: Trials, models: FloatArray, tests: FloatArray, prepare: Callable[[FloatArray], FloatArray] = np.asarray
) -> FloatArray:
    """Score a list, dense or sparse, where a score is the product of a model's row and a test's prepared row."""
    scores = np.empty(len(trials))
    for run, block in blocks_of_tests(trials, max(64, min(4096, _BLOCK_PAIRS // len(models)))):
        prepared, rows, columns = prepare(tests[run]), trials.model_index[block], trials.test_index[block] - run.start
        if _SPARSE * len(block) > len(models) * len(prepared):
            scores[block] = (models @ prepared.T)[rows, columns]
            continue
        for start in range(0, len(block), _PAIRS_IN_CACHE):
            pairs = slice(start, start + _PAIRS_IN_CACHE)
            scores[block[pairs]] = np.vecdot(models.take(rows[pairs], axis=0), prepared.take(columns[pairs], axis=0))
    return scores
