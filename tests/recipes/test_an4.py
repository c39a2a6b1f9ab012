import shutil

import pytest

from sv.evaluation.systems import ANCHORS, MISMATCHED
from sv.io.kaldi.tables import read_arrays
from tests.helpers import ROOT, run
from tests.recipes.demos import eers, table_rows

pytestmark = [pytest.mark.slow, pytest.mark.speech]


def test_a_reduced_draw_beats_chance_and_stands_beside_the_papers_values(speech_data, here):
    for speaker in sorted((speech_data / "an4/wav/an4_clstk").iterdir())[::5]:
        shutil.copytree(speaker, here / "an4" / speaker.name, ignore=shutil.ignore_patterns("cen[5-8]*"))
    options = ["--corpus", "an4", "--work", "work", "--nj", "1", "--num-gauss", "16", "--anchor-map", "full"]
    assert "one session a speaker" in run(ROOT / "egs/an4/run.sh", *options)

    errors = {system: eer for (_, system), eer in eers(here / "work").items()}
    assert errors.keys() == {"gmm", *ANCHORS, *MISMATCHED}
    assert all(errors[system] < 35 for system in ANCHORS)  # Chance is 50, and one of the 30 targets is 3 points.
    rank = next(row for row in table_rows(here / "work") if row[:1] == ["Rank"])
    assert float(rank[1]) == pytest.approx(errors["anchor_rank"], abs=0.006) and rank[2] == "(19.96)"
    assert {model.shape for _, model in read_arrays("scp:work/exp/anchors/anchors.scp")} == {(16, 1 + 2 * 13)}
