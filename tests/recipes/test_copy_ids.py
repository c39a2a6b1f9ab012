import re

import pytest

from tests.helpers import run
from tests.recipes.small import RUN, SMALL, all_scores, assert_same_scores, write_task


@pytest.mark.slow
def test_ids_that_look_like_noisy_copies_change_no_score(tmp_path):
    options = [*write_task(tmp_path), *SMALL, "--streams", "wccn", "--nj", "1", "--stop-stage", "7"]
    run(RUN, *options, "--work", tmp_path / "plain")
    for name in "train", "enroll":
        for table in (tmp_path / name / each for each in ("utt2spk", "utt2session", "wav.scp")):
            table.write_text(re.sub(r"(?m)^(s\d\d-\w)1 ", r"\g<1>0-babble ", table.read_text()))
    run(RUN, *options, "--work", tmp_path / "alike")
    assert "s20-a0-babble-babble+copy s20\n" in (tmp_path / "alike/data/enroll/utt2spk").read_text()
    assert_same_scores(all_scores(tmp_path / "alike"), all_scores(tmp_path / "plain"), 0.01)
