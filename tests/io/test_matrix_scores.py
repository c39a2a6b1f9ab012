from pathlib import Path

import numpy as np
import pytest

from sv.errors import InputError
from sv.io.lists.score_matrix import all_pairs, score_products
from sv.io.lists.scores import join_scores, read_scores, write_scores


def test_a_matrix_keeps_the_scores_and_the_gaps_and_is_refused_when_cut(here):
    trials = all_pairs(["é", "007"], ["x", "y", "z"]).select(np.arange(6) != 4)
    write_scores("a.smat", trials, np.arange(5) / 4)
    assert len(read_scores("a.smat")[0]) == 5 and join_scores(trials, "a.smat").tolist() == [0, 0.25, 0.5, 0.75, 1]
    Path("a.smat").write_bytes(Path("a.smat").read_bytes()[:-4])
    with pytest.raises(InputError, match="truncated"):
        read_scores("a.smat")


@pytest.mark.parametrize("share", [1, 0.01])
def test_products_are_the_same_for_dense_and_sparse_lists(share):
    random = np.random.default_rng(0)
    pairs = all_pairs([f"m{n}" for n in range(60)], [f"t{n}" for n in range(5000)])
    trials = pairs.select(random.random(len(pairs)) < share)
    models, tests = random.normal(size=(len(trials.models), 5)), random.normal(size=(len(trials.tests), 5))
    expected = (models[trials.model_index] * tests[trials.test_index] ** 2).sum(axis=1)
    np.testing.assert_allclose(score_products(trials, models, tests, np.square), expected, atol=1e-12)
