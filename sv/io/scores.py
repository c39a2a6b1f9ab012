"""Score lists: `model test score`, perhaps with a label after it, which is not used."""

import math

import numpy as np

from sv.arrays import BoolArray, FloatArray, IntArray
from sv.errors import InputError, examples
from sv.io.columns import Block, Vocabulary, read_blocks
from sv.io.streams import Name, open_output
from sv.io.trials import LABELS, Trials, refuse_duplicates

MAX_SCORE = 1e100  # Sums of scores this large still cannot overflow.
_LINES_PER_WRITE = 1 << 13


def _number(word: bytes) -> float:
    try:
        return math.nan if b"_" in word else float(word)
    except ValueError:
        return math.nan


def _scores_of(block: Block) -> FloatArray:
    block.require((block.widths == 3) | (block.widths == 4), "'model test score', separated by blanks")
    words = block.column(2)
    try:
        scores = np.fromiter(map(_number if b"_" in b"".join(words) else float, words), float, len(words))
    except ValueError:
        scores = np.array([_number(word) for word in words])
    block.require(np.abs(scores) <= MAX_SCORE, "a finite score such as -1.5 in the third field")
    fourth = block.column(3)
    if strange := {word for word in set(fourth) if word.decode().lower() not in LABELS}:
        good = block.widths == 3
        good[~good] = [word not in strange for word in fourth]
        block.require(good, "nothing but target or nontarget after the score")
    return scores


def read_scores(name: Name) -> tuple[Trials, FloatArray]:
    models, tests = Vocabulary(), Vocabulary()
    parts = [(_scores_of(b), models.encode(b.column(0)), tests.encode(b.column(1))) for b in read_blocks(name)]
    if not parts:
        raise InputError(f"{name}: no scores")
    scores, model_index, test_index = (np.concatenate(column) for column in zip(*parts, strict=True))
    trials = Trials(models.words(), tests.words(), model_index, test_index)
    refuse_duplicates(trials, name)
    return trials, scores


def write_scores(name: Name, trials: Trials, scores: FloatArray) -> None:
    """Write nine digits, which is all that a float32 holds."""
    if (bad := ~np.isfinite(scores)).any():
        raise InputError(f"{name}: {bad.sum()} scores would not be finite: {examples(trials.pairs(bad))}")
    models, tests = (np.array([key.encode() for key in ids], object) for ids in (trials.models, trials.tests))
    with open_output(name) as stream:
        for start in range(0, len(trials), _LINES_PER_WRITE):
            part = slice(start, start + _LINES_PER_WRITE)
            fields = np.column_stack([models[trials.model_index[part]], tests[trials.test_index[part]], scores[part]])
            stream.write(b"%s %s %.9g\n" * len(fields) % tuple(fields.ravel().tolist()))


def _positions(ids: list[str], among: list[str]) -> IntArray:
    position = {key: i for i, key in enumerate(among)}
    return np.array([position.get(key, -1) for key in ids], np.int32)


def match_scores(trials: Trials, name: Name) -> FloatArray:
    """The score of each trial, found by its ids; NaN where there is none. Scores of other pairs are passed over."""
    scored, scores = read_scores(name)
    models = _positions(trials.models, scored.models)[trials.model_index]
    tests = _positions(trials.tests, scored.tests)[trials.test_index]
    wanted = Trials(scored.models, scored.tests, models, tests).keys()
    wanted[(models < 0) | (tests < 0)] = -1
    present = scored.keys()
    if np.array_equal(wanted, present):
        return scores
    order = present.argsort()
    present, scores = present[order], scores[order]
    order = wanted.argsort()  # Searching in order is several times quicker than at random.
    wanted = wanted[order]
    found = present[:-1].searchsorted(wanted)
    matched = np.empty(len(trials))
    matched[order] = np.where(present[found] == wanted, scores[found], np.nan)
    return matched


def refuse_missing(trials: Trials, missing: BoolArray, name: Name) -> None:
    if missing.any():
        pairs = examples(f"'{pair}'" for pair in trials.pairs(missing))
        raise InputError(f"{name}: no score for {missing.sum()} of {len(trials)} trials: {pairs}")


def join_scores(trials: Trials, name: Name) -> FloatArray:
    """The score of each trial, found by its ids. A missing one is an error."""
    scores = match_scores(trials, name)
    refuse_missing(trials, np.isnan(scores), name)
    return scores
