import pytest

from corpus.sre_tables import CORE_KEY
from sv.evaluation.systems import ANCHORS
from sv.io.kaldi.gmm_file import read_gmm
from tests.helpers import ROOT, refusal, run
from tests.local.corpora import corpus_options, rows
from tests.recipes.demos import SVMS, eers, table_rows

pytestmark = pytest.mark.slow
RUN = ROOT / "egs/sre12/run.sh"
TEST_SETS = [f"{name}{noise}" for name in ("dev", "eval") for noise in ("", "_15db", "_6db")]
CONDITIONS = [f"core/cc{number}" for number in range(1, 6)]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    work = tmp_path_factory.mktemp("a demo")
    return work, run(RUN, "--demo", "--work", work)


def test_without_corpora_the_user_is_told_where_to_get_them_and_what_else_to_try(tmp_path):
    message = refusal(RUN, "--work", tmp_path / "work")
    assert all(words in message for words in ("catalog.ldc.upenn.edu", "--demo", "egs/librispeech"))
    assert "not both" in refusal(RUN, "--demo", "--sre04", tmp_path, "--work", tmp_path / "work")


def test_every_system_of_the_demo_errs_but_beats_chance_on_every_test_and_noise_costs(demo):
    errors, systems = eers(demo[0]), ["gmm", *ANCHORS, *SVMS]
    assert all(0 < errors[name, system] < 35 for name in TEST_SETS + CONDITIONS for system in systems)
    for clean, noisy in [("dev", "dev_6db"), ("eval", "eval_6db"), ("core/cc1", "core/cc3")]:
        assert sum(errors[noisy, system] - errors[clean, system] for system in systems) > 0


def test_each_gender_has_its_own_ubm_of_48_dimensions(demo):
    female, male = (read_gmm(demo[0] / f"exp/{gender}/ubm/final.dubm").means for gender in "fm")
    assert female.shape[1] == male.shape[1] == 48
    assert (female != male).any()


def test_the_demos_tables_agree_with_the_report_and_say_synthetic(demo):
    work, printed = demo
    tables = (work / "exp/results/paper_tables.txt").read_text()
    assert all(f"[synthetic] Table {number}" in tables for number in (1, 2, 3))
    assert "[synthetic]" in printed and "exp/results/paper_tables.txt" in printed and len(printed.splitlines()) <= 30
    assert "lists are ours" in printed
    errors = eers(work)
    for score_type, systems in [("Simple", SVMS[:2]), ("Compound", SVMS[2:])]:
        shown = [float(cell) for row in table_rows(work) if row[:1] == [score_type] for cell in row[-4::2]]
        expected = [errors[name, system] for name in TEST_SETS + CONDITIONS for system in systems]
        assert shown == pytest.approx(expected, abs=0.0006)
    figures = sorted(path.stem for path in (work / "exp/results").glob("figure*.pdf"))
    assert figures == ["figure2a", "figure2b", "figure3", "figure4"]


def test_the_submission_has_every_trial_of_the_key_with_its_score(demo):
    work, _ = demo
    key = [line.split(",") for line in (work / "demo/keys" / CORE_KEY).read_text().splitlines()[1:]]
    submission = [line.split(",") for line in (work / "exp/results/submission.csv").read_text().splitlines()]
    assert [row[:3] for row in submission] == [row[:3] for row in key]
    scores = [float(row[2]) for row in rows(work / "exp/scores/core/anti_compound")]
    assert [float(row[3]) for row in submission] == pytest.approx(scores, abs=1e-6)


def test_some_corpora_are_enough_and_get_the_papers_settings(demo, tmp_path):
    options = corpus_options(demo[0] / "demo", without=["sre05", "sre06", "sre08"])
    run(RUN, *options, "--work", tmp_path, "--stop-stage", "0")
    assert rows(tmp_path / "data/test2enroll") == [["core", "core_enroll"]]
    assert not (tmp_path / "data/label").exists()
    assert {"num-gauss 1024", "nap-rank 60"} <= set((tmp_path / "exp/settings").read_text().splitlines())
