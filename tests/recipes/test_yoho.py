import os
import shutil

import pytest

from sv.evaluation.systems import ANCHORS, MISMATCHED
from sv.io.kaldi.tables import read_vectors
from tests.helpers import ROOT, attempt, refusal, run
from tests.local.corpora import contents
from tests.recipes.demos import SVMS, copy_recipe, eers, table_rows
from tests.recipes.small import all_scores, assert_same_scores
from tests.slurm_cluster import slurm  # noqa: F401

pytestmark = pytest.mark.slow
RUN = ROOT / "egs/yoho/run.sh"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    recipe = copy_recipe("yoho", tmp_path_factory.mktemp("a checkout"))
    return recipe, run(recipe / "run.sh", "--demo")


def test_without_a_corpus_the_user_is_told_where_to_get_it_and_what_else_to_try(tmp_path):
    message = refusal(RUN, "--work", tmp_path / "work")
    assert all(words in message for words in ("LDC94S16", "--demo", "egs/librispeech"))
    assert "not both" in refusal(RUN, "--demo", "--corpus", tmp_path, "--work", tmp_path / "work")
    assert not (tmp_path / "work").exists()


def test_every_system_of_the_demo_errs_but_beats_chance_and_mismatch_costs(demo):
    errors = {system: eer for (_, system), eer in eers(demo[0]).items()}
    assert errors.keys() >= {"gmm", *ANCHORS, *MISMATCHED, *SVMS}
    assert all(0 < eer < (45 if system in MISMATCHED else 25) for system, eer in errors.items())
    assert all(errors[matched] < errors[other] for matched, other in zip(ANCHORS, MISMATCHED, strict=True))


def test_the_demos_tables_agree_with_the_report_and_say_synthetic(demo):
    recipe, printed = demo
    assert all(words in printed for words in ("[synthetic]", "exp/results/paper_tables.txt", "simulated channel"))
    assert all(["[synthetic]", "Table", f"{n}."] in (row[:3] for row in table_rows(recipe)) for n in (1, 2))
    rows = {row[0]: row[1:] for row in table_rows(recipe) if row}
    expected = [eers(recipe)["verify", system] for system in ("anchor_rank", "anchor_rank_mismatched")]
    assert list(map(float, rows["Rank"])) == pytest.approx(expected, abs=0.006)
    for name, folder in [("Matching", "anchors"), ("Mismatching", "anchors_mismatched")]:
        _, vectors = read_vectors(f"scp:{recipe}/exp/{folder}/verify.scp")
        assert vectors.shape == (200, 88)
        assert list(map(float, rows[name])) == pytest.approx([vectors.mean(), vectors.min(), vectors.max()], abs=0.006)
    assert (recipe / "exp/results/figure2.png").exists()


def test_continuing_the_demo_from_stage_3_gives_the_same_scores(demo):
    recipe, _ = demo
    before = contents(recipe / "exp/scores")
    for path in (recipe / "exp/scores/verify").iterdir():
        if path.name != "gmm":
            path.unlink()
    assert "[synthetic]" in run("./run.sh", "--stage", "3", cwd=recipe)
    assert "[synthetic] Table 2" in (recipe / "exp/results/paper_tables.txt").read_text()
    assert contents(recipe / "exp/scores") == before


def test_a_corpus_that_is_given_is_not_called_synthetic_and_gets_the_papers_settings(demo, tmp_path):
    disc = shutil.copytree(demo[0] / "demo", tmp_path / "disc")
    run(RUN, "--corpus", disc, "--work", tmp_path / "work", "--stop-stage", "0")
    assert not (tmp_path / "work/data/label").exists()
    assert "num-gauss 64\n" in (tmp_path / "work/exp/settings").read_text()


@pytest.mark.usefixtures("slurm")
def test_the_demo_gives_the_same_scores_on_slurm_and_a_failing_task_fails_its_step(demo, tmp_path):
    on_slurm = [RUN, "--demo", "--work", tmp_path, "--cmd", "slurm.py --mem 2G", "--nj", "3"]
    run(*on_slurm, "--stop-stage", "7")
    assert_same_scores(all_scores(tmp_path), all_scores(demo[0]))
    os.truncate(tmp_path / "exp/supervectors/train.2.ark", 100)
    result = attempt(*on_slurm, "--stage", "5")
    assert result.returncode and "train.2.ark has changed" in result.stderr
    result = attempt(
        "steps/train_nap.sh", "--cmd", "slurm.py", "exp/sets/nap", "exp/supervectors/train.scp", "exp/nap", cwd=tmp_path
    )
    assert result.returncode and "train.2.ark" in result.stderr and "job failed" in result.stderr


def test_mismatched_scores_go_when_their_role_is_removed(demo):
    recipe, _ = demo
    roles = recipe / "data/train/utt2roles"
    roles.write_text(roles.read_text().replace(" mismatched", ""))
    run("./run.sh", "--stage", "2", "--stop-stage", "3", "--ubm-iters", "0", cwd=recipe)
    assert (recipe / "exp/scores/verify/anchor_rank").exists()
    # The exported system stays whole until another replaces it, since stores depend on it.
    assert list(recipe.glob("exp/**/*_mismatched")) == [recipe / "exp/system/anchors_mismatched"]
