import shutil
from xml.etree.ElementTree import fromstring

import pytest
from pytest import approx

from sv.errors import InputError
from sv.evaluation.intervals import Estimate
from sv.evaluation.page import Run, render_page
from sv.evaluation.summary import Metrics, Summary
from sv.evaluation.tables import short_table
from sv.recipe.catalogue import read_catalogue
from sv.recipe.comparison import open_rivals, with_rivals
from sv.recipe.results import read_scored_set
from tests.evaluation.runs import describe, make_run, put, read_tsv, stream
from tests.helpers import ROOT, run


@pytest.fixture
def work(tmp_path):
    (tmp_path / "new").mkdir()
    data, exp = make_run(tmp_path / "new")
    shutil.copytree(tmp_path / "new", tmp_path / "old", symlinks=True)
    return data, exp, tmp_path / "old"


def lines_of(path):
    return path.read_text().splitlines()


def test_another_run_and_a_score_file_are_joined_by_id_and_paired(work):
    data, exp, old = work
    put(old / "data/test/trials", reversed(lines_of(old / "data/test/trials")))
    put(old / "data/label", ["other label"])
    shutil.copy(exp / "scores/test/anti", old / "exp/scores/test/svm")
    perfect = [
        f"{m} {t} {0.5 + (label == 'target')}" for m, t, label, *_ in map(str.split, lines_of(data / "test/trials"))
    ]
    put(data.parent / "$(false);x", reversed(perfect))
    command = ROOT / "steps/report.sh", "--test-set", "test", "data", "exp", "../old/exp", "peer=$(false);x"
    printed = run(*command, cwd=data.parent)

    assert not (exp / "results").exists()
    rows = {row["system"]: row for row in read_tsv(exp / "comparison/results.tsv") if row["test_set"] == "test"}
    assert list(rows)[:2] == ["svm", "old:svm"] and rows["old:svm"]["eer"] == rows["anti"]["eer"]
    assert (rows["peer"]["eer"], rows["peer"]["knows_others"], rows["peer"]["act_dcf"]) == ("0.0000", "NA", "NA")
    assert rows["peer"]["label"].endswith("; old: other label")
    pairs = {(row["system"], row["baseline"]): row for row in read_tsv(exp / "comparison/comparisons.tsv")}
    assert [pairs["anti", "old:anti"][name] for name in ("eer_difference", "eer_low", "eer_high")] == ["0.0000"] * 3
    assert pairs["svm", "old:svm"]["eer_verdict"] == pairs["svm", "peer"]["eer_verdict"] == "the opposite held"
    assert pairs["svm", "peer"]["eer_difference"] == rows["svm"]["eer"]
    assert "for old, 81 of 720 trials have no score" in printed and "for peer, 0 of 720" in printed


def compare(work, *words, test_sets=("test",), reject_missing=False):
    data, exp, _ = work
    rivals = open_rivals(list(map(str, words)), test_sets, read_catalogue(data, exp), reject_missing)
    return with_rivals(read_scored_set(data, exp, "test", "enroll"), rivals)


def test_what_would_give_a_wrong_comparison_is_refused(work):
    old, scores = work[2], work[2] / "exp/scores/test/svm"
    with pytest.raises(InputError, match="say with --test-set which of test, blind"):
        compare(work, f"a={scores}", test_sets=["test", "blind"])
    with pytest.raises(InputError, match="has a system called svm too"):
        compare(work, scores)
    with pytest.raises(InputError, match="two of the things to compare are called old"):
        compare(work, old, old)
    with pytest.raises(InputError, match="has no scores for a test set called test"):
        compare(work, old / "exp/conf")
    trials = lines_of(old / "data/test/trials")
    for changed in trials[1:], [trials[0].replace("target", "nontarget"), *trials[1:]]:
        put(old / "data/test/trials", changed)
        with pytest.raises(InputError, match="has other trials or labels"):
            compare(work, old)


def test_outside_scores_may_lack_only_skipped_trials_unless_told(work):
    folder = work[2] / "peer"
    put(folder / "test", lines_of(work[1] / "scores/test/svm")[:-1])
    with pytest.raises(InputError, match="no score for 1 of 720 trials"):
        compare(work, folder)
    assert compare(work, folder, reject_missing=True).skipped_elsewhere["peer"].sum() == 81 + 1


@pytest.fixture
def catalogue(work):
    data, exp, _ = work
    options = {"whiten-anchors": "true", "anchor-role": "anchor"}
    anchors = [stream(f"anchor_{m}", "anchors", m, **options) for m in ("rank", "angular")]
    describe(exp, stream("svm", **{"extra-scores": "true"}), stream("wide", relevance="2"), *anchors)
    names = "anchor_rank anchor_angular gmm wide wide_anti svm_raw anti_raw fusion fusion_compound mine"
    for name in names.split():
        put(exp / "scores/test" / name, [])
    return read_catalogue(data, exp)


def test_systems_are_described_ordered_and_grouped_from_the_streams(catalogue):
    def knowing(value):
        return " ".join(name for name, info in catalogue.systems.items() if info.knows_others is value)

    assert knowing(False) == "gmm anchor_rank anchor_angular svm svm_raw wide fusion"
    assert knowing(True) == "anti anti_raw wide_anti svm_compound anti_compound fusion_compound"
    assert (knowing(None), catalogue.main) == ("mine", "fusion")
    assert "MAP supervector" in catalogue["svm"].about and "linear SVM" in catalogue["svm"].about
    assert catalogue["wide"].about == "As svm, with relevance=2."
    plots = catalogue.plot_groups(catalogue.systems)
    assert plots["overview"] == ["gmm", "svm", "wide", "fusion", "fusion_compound"]
    assert {name for plot in plots.values() for name in plot} == catalogue.systems.keys() - {"svm_raw", "anti_raw"}
    assert not any(claim.system.startswith("anchor") for claim in catalogue.claims)  # They are whitened.


def summary_of(name, eers):
    metrics = {system: Metrics(Estimate(eer), Estimate(1.0)) for system, eer in eers.items()}
    return Summary(name, ROOT, "", 9, 0, 3, known=3, p_known=0.5, metrics=metrics)


def test_winner_is_marked_only_among_systems_with_the_same_knowledge(catalogue):
    summary = summary_of("test", {"svm": 5, "fusion": 4, "anti": 3, "fusion_compound": 2, "mine": 1, "yours": 1.5})
    page = render_page([summary], catalogue, Run("", [], {}, {}, {}, {}))
    rows = fromstring(page[page.index("<tbody>") : page.index("</table>")])
    marked = [("".join(row[0].itertext()), best.text) for row in rows for best in row.findall(".//*[@class='best']")]
    assert marked == [("fusion", "4.00"), ("fusion_compound", "2.00")]


def test_short_table_of_many_test_sets_fits_a_screen(catalogue):
    names = [*(f"set{i}" for i in range(9)), "set0/flag"]
    summaries = [summary_of(n, {s: i + j / 100 for j, s in enumerate(catalogue.systems)}) for i, n in enumerate(names)]
    lines = short_table(summaries, catalogue, "", [])
    assert len(lines) < 16 and lines[-1].endswith("other enrolled speakers: fusion_compound.")
    systems = lines[0].split()
    expected = [8 + list(catalogue.systems).index(system) / 100 for system in systems]
    assert lines[10].split()[0] == "set8" and list(map(float, lines[10].split()[1::2])) == approx(expected)
