"""Score lists: `model test score`, perhaps with a label after it, which is not used."""

import numpy as np

from sv.arrays import BoolArray, FloatArray, IntArray
from sv.errors import InputError, examples
from sv.io.columns import Block, Vocabulary, parse_numbers, read_blocks
from sv.io.streams import Name, open_output
from sv.io.trials import LABELS, LINES_PER_WRITE, Trials, refuse_duplicates

MAX_SCORE = 1e100  # Sums of scores this large still cannot overflow.


def _scores_of(block: Block, labels: Vocabulary) -> FloatArray:
    block.require((block.widths == 3) | (block.widths == 4), "'model test score', separated by blanks")
    scores = parse_numbers(block.column(2))
    block.require(np.abs(scores) <= MAX_SCORE, "a finite score such as -1.5 in the third field")
    if not (good := block.widths == 3).all():
        codes = labels.encode(block.column(3))
        good[~good] = np.array([word.lower() in LABELS for word in labels.words()])[codes]
        block.require(good, "nothing but target or nontarget after the score")
    return scores


def read_scores(name: Name) -> tuple[Trials, FloatArray]:
    models, tests, labels = Vocabulary(), Vocabulary(), Vocabulary()
    parts = [(_scores_of(b, labels), models.encode(b.column(0)), tests.encode(b.column(1))) for b in read_blocks(name)]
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
        for start in range(0, len(trials), LINES_PER_WRITE):
            part = slice(start, start + LINES_PER_WRITE)
            fields = np.column_stack([models[trials.model_index[part]], tests[trials.test_index[part]], scores[part]])
            stream.write(b"%s %s %.9g\n" * len(fields) % tuple(fields.ravel().tolist()))


def _positions(ids: list[str], among: list[str]) -> IntArray:
    position = {key: i for i, key in enumerate(among)}
    return np.array([position.get(key, len(among)) for key in ids], np.int32)


def match_scores(trials: Trials, name: Name) -> FloatArray:
    """The score of each trial, found by its ids; NaN where there is none. Scores of other pairs are passed over."""
    scored, scores = read_scores(name)
    models = _positions(trials.models, scored.models)[trials.model_index]
    tests = _positions(trials.tests, scored.tests)[trials.test_index]
    if np.array_equal(models, scored.model_index) and np.array_equal(tests, scored.test_index):
        return scores
    from scipy.sparse import csr_array

    shape = len(scored.models) + 1, len(scored.tests) + 1  # The last row and column, for absent ids, stay empty.
    rows = csr_array((np.arange(1, len(scored) + 1, dtype=np.int32), (scored.model_index, scored.test_index)), shape)
    matched: FloatArray = np.r_[np.nan, scores][rows[models, tests]]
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
