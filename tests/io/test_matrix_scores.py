from pathlib import Path

import numpy as np
import pytest

from sv.errors import InputError
from sv.io.lists.score_matrix import all_pairs
from sv.io.lists.scores import join_scores, read_scores, write_scores


def test_a_matrix_keeps_the_scores_and_the_gaps_and_is_refused_when_cut(here):
    trials = all_pairs(["é", "007"], ["x", "y", "z"]).select(np.arange(6) != 4)
    write_scores("a.smat", trials, np.arange(5) / 4)
    assert len(read_scores("a.smat")[0]) == 5 and join_scores(trials, "a.smat").tolist() == [0, 0.25, 0.5, 0.75, 1]
    Path("a.smat").write_bytes(Path("a.smat").read_bytes()[:-4])
    with pytest.raises(InputError, match="truncated"):
        read_scores("a.smat")
