import random
from pathlib import Path

import numpy as np
import pytest

from sv.errors import InputError
from sv.io.columns import parse_numbers
from sv.io.scores import join_scores, match_scores, read_scores, write_scores
from sv.io.trials import Trials


def grid(models, tests):
    model_index, test_index = np.divmod(np.arange(models * tests, dtype=np.int32), tests)
    return Trials([f"m%s{i}" for i in range(models)], [f"té{i}" for i in range(tests)], model_index, test_index)


def test_scores_are_joined_by_id_in_any_order_and_lose_no_precision(here):
    rng = np.random.default_rng(0)
    trials = grid(30, 400)
    scores = (rng.normal(size=len(trials)) * 10.0 ** rng.integers(-12, 12, len(trials))).astype(np.float32)
    write_scores("scores", trials, scores)
    assert np.array_equal(join_scores(trials, "scores").astype(np.float32), scores)
    Path("shuffled").write_text("".join(rng.permutation(Path("scores").read_text().splitlines(keepends=True))))
    some = rng.random(len(trials)) < 0.1
    assert np.array_equal(join_scores(trials.select(some), "shuffled").astype(np.float32), scores[some])


def test_unknown_model_unknown_test_and_absent_pair_are_counted(here):
    Path("scores").write_text("m%s1 té1 4\nm%s0 té0 0\nm%s0 té1 2 Target\nother té0 9\n")
    np.testing.assert_array_equal(match_scores(grid(3, 3), "scores"), [0, 2, np.nan, np.nan, 4, *[np.nan] * 4])
    with pytest.raises(InputError, match="no score for 6 of 9 trials: 'm%s0 té2', 'm%s1 té0'"):
        join_scores(grid(3, 3), "scores")


@pytest.mark.parametrize(
    "line",
    [
        "a c nan",
        "a c -inf",
        "a c 1e999",
        "a c 1,5",
        "a c 1_0",
        "a c -",
        "a c",
        "a c 1 234.5",
        "a c 1 target x",
        "1 a c",
    ],
)
def test_bad_line_is_named(here, line):
    Path("scores").write_text(f"a b 1\n{line}\n")
    with pytest.raises(InputError, match=f"scores:2: .*'{line}'"):
        read_scores("scores")


@pytest.mark.parametrize(("text", "message"), [("\n", "no scores"), ("a b 1\na c 2\na b 1\n", "duplicate.*'a b'")])
def test_empty_list_and_duplicate_pair_are_refused(here, text, message):
    Path("scores").write_text(text)
    with pytest.raises(InputError, match=message):
        read_scores("scores")


def test_nan_is_not_written(here):
    with pytest.raises(InputError, match="m%s0 té1"):
        write_scores("scores", grid(1, 2), np.array([0, np.nan]))
    assert not Path("scores").exists()


def test_numbers_are_exactly_pythons():
    def expected(word):
        try:
            return float(word)
        except ValueError:
            return np.nan

    rng = random.Random(0)
    words = ["".join(rng.choices("0123456789" * 3 + "...--+e", k=rng.randint(1, 22))) for _ in range(20_000)]
    words += [f"{rng.gauss(0, 30):.{rng.randrange(19)}f}" for _ in range(20_000)]
    np.testing.assert_array_equal(parse_numbers(np.array(words, "S24")), [expected(word) for word in words])
