import html
import json
import math
import os
import re
import shutil

import numpy as np
import pytest
from pytest import approx

from sv.evaluation.intervals import Estimate
from sv.evaluation.summary import Metrics, Summary
from sv.evaluation.systems import Catalogue
from sv.evaluation.tables import results_tsv, terminal_table
from tests.evaluation.runs import MARKUP, make_run, put, read_tsv
from tests.helpers import ROOT, run

REPORT = ROOT / "steps/report.sh", "data", "exp"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    work = tmp_path_factory.mktemp("a run")
    make_run(work)
    put(work / "exp/results/det_stale.pdf", [])
    return run(*REPORT, cwd=work), work


def test_results_equal_those_of_the_tool_with_skipped_trials_given_the_lowest_score(report, tmp_path):
    printed, work = report
    trials = [line.split() for line in (work / "data/test/trials").read_text().splitlines()]
    kinds = {False: "known", True: "unknown"}
    put(tmp_path / "trials", [f"{m} {t} {label} {kinds[t[:3] in ('s10', 's11')]}" for m, t, label, *_ in trials])
    lowest = [f"{model} {test} -1000" for model, test, *_ in trials if model == "s9" or test == "s0-0"]
    put(tmp_path / "scores", (work / "exp/scores/test/anti_compound").read_text().splitlines() + lowest)
    expected = dict(map(str.split, run("compute_metrics.py", "trials", "scores", cwd=tmp_path).splitlines()))
    rows = {(row["test_set"], row["system"]): row for row in read_tsv(work / "exp/results/results.tsv")}
    row = rows["test", "anti_compound"]
    for name in "eer", "min_dcf", "act_dcf", "min_cprimary", "act_cprimary", "trials", "targets":
        assert row[name] == expected[name]
    assert float(row["eer_low"]) < float(row["eer"]) < float(row["eer_high"])
    assert (row["skipped_trials"], row["label"]) == ("81", f"synthetic {MARKUP}")
    assert float(row["min_cllr"]) < float(row["cllr"]) < 1
    assert rows["test", "anti"]["cllr"] == rows["test", "anti"]["act_cprimary"] == "NA"
    assert rows["test/none", "svm"]["eer"] == "NA"
    shown = re.search(r"^anti_compound +(\S+) +(\S+)$", printed, re.MULTILINE).groups()
    assert list(map(float, shown)) == approx([float(row["eer"]), float(row["min_cprimary"])], abs=0.006)


def test_errors_at_the_default_decision_are_counted_from_ln_99(report):
    work = report[1]
    scores = {
        (m, t): float(x)
        for m, t, x in map(str.split, (work / "exp/scores/test/anti_compound").read_text().splitlines())
    }
    accepted = {"target": [], "nontarget": []}
    for model, test, label, *_ in map(str.split, (work / "data/test/trials").read_text().splitlines()):
        accepted[label].append(scores.get((model, test), -math.inf) >= math.log(99))
    row = next(row for row in read_tsv(work / "exp/results/results.tsv") if row["system"] == "anti_compound")
    expected = [100 - 100 * np.mean(accepted["target"]), 100 * np.mean(accepted["nontarget"])]
    assert [float(row["misses"]), float(row["false_alarms"])] == approx(expected, abs=1e-4)  # Four decimals.


def test_terminal_says_what_the_numbers_leave_out(report):
    for words in (
        f"[synthetic {MARKUP}]",
        "test: 81 of 720 trials were skipped and count as rejected (7 of them targets)",
        "test/none: no metrics, as there are no target trials",
        "blind: no metrics, as the trials have no labels; the scores are in exp/scores/blind",
        f"note {MARKUP}",
    ):
        assert words in report[0]


def test_claims_get_their_verdicts(report):
    verdicts = {row["system"]: row["eer_verdict"] for row in read_tsv(report[1] / "exp/results/claims.tsv")}
    assert verdicts == {"anti": "held", "svm_compound": "the opposite held", "anti_compound": "no clear difference"}


def test_rerun_with_trials_in_another_order_gives_the_same_bytes(report, tmp_path):
    work = shutil.copytree(report[1], tmp_path / "copy")
    put(work / "data/test/trials", reversed((work / "data/test/trials").read_text().splitlines()))
    run(*REPORT, cwd=work)
    before, after = ({p.name: p.read_bytes() for p in (w / "exp/results").iterdir()} for w in (report[1], work))
    names = "claims.tsv det_test_svms.pdf det_test_svms.png index.html results.tsv results.txt summary.txt"
    assert sorted(before) == names.split()
    assert before == after


def test_run_without_any_labels_succeeds(tmp_path):
    data, exp = make_run(tmp_path)
    put(data / "test2enroll", ["blind enroll"])
    assert "the scores are in exp/scores/blind" in run(*REPORT, cwd=tmp_path)
    assert read_tsv(exp / "results/results.tsv") == []


def test_many_test_sets_wrap_and_names_are_not_formulas():
    metrics = {"svm": Metrics(Estimate(1.0), Estimate(0.5))}
    summaries = [Summary(f"=set{i}", ROOT, "", 9, 0, 3, known=6, p_known=1.0, metrics=metrics) for i in range(9)]
    lines = terminal_table(summaries, Catalogue(), "", [])
    assert [line.count("1.00  0.500") for line in lines if line.startswith("svm ")] == [6, 3]
    assert lines[-3].endswith("=set8: no unknown non-targets, so DCF uses P_known = 1.")
    assert results_tsv(summaries, Catalogue(), "").splitlines()[1].startswith("'=set0\tsvm\t1.0000\tNA\t")


# Shows the page in a frame of a given width, and reports what the browser made of it.
PROBE = """<iframe width="WIDTH" height="800" srcdoc="PAGE"></iframe><output></output><script>
onload = () => {
  const page = frames[0].document, all = query => [...page.querySelectorAll(query)];
  all("details").forEach(details => details.open = true);
  const box = element => element.getBoundingClientRect();
  document.querySelector("output").textContent = JSON.stringify({
    text: page.body.innerText,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    plots: all("img").map(image => image.naturalWidth && box(image).width),
    shapes: all("svg path").map(path => Math.min(box(path).width, box(path).height)),
    colours: all(".verdict").map(verdict => frames[0].getComputedStyle(verdict).backgroundColor),
    foreign: all("b, script, link, [src]:not([src^='data:'])").length,
    broken: all("a").filter(link => !page.querySelector(link.getAttribute("href"))).length,
  });
};
</script>"""


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 1280])
def test_page_in_a_browser(report, tmp_path, width):
    results = report[1] / "exp/results"
    page = html.escape((results / "index.html").read_text())
    probe = tmp_path / "probe.html"
    probe.write_text("<meta charset=utf-8>" + PROBE.replace("WIDTH", str(width)).replace("PAGE", page))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    options = [f"--{flag}" for flag in flags.split()]
    dom = run(
        os.environ.get("SV_CHROMIUM", "chromium"), *options, f"--user-data-dir={tmp_path}/profile", probe.as_uri()
    )
    seen = json.loads(html.unescape(re.search("<output>(.*)</output>", dom)[1]))

    assert (seen["overflow"], seen["foreign"], seen["broken"]) == (0, 0, 0)
    assert len(seen["plots"]) == 1 and seen["plots"][0] > 300
    assert len(seen["shapes"]) == 8 and min(seen["shapes"]) > 10
    assert len(set(seen["colours"])) == 3
    row = read_tsv(results / "results.tsv")[0]
    eer, low, high = (f"{float(row[name]):.2f}" for name in ("eer", "eer_low", "eer_high"))
    assert re.search(rf"svm\s+{eer}\s+{low}\u2013{high}", seen["text"])
    for start in "synthetic ", "note ", "utt", "/a ", "# </pre>":
        assert start + MARKUP in seen["text"]
    assert "count as rejected: 81 in test" in seen["text"]
