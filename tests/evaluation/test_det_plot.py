from pathlib import Path

import numpy as np
from pytest import approx
from scipy.stats import norm

from sv.evaluation.det_plot import det_figure
from sv.evaluation.metrics import Detection
from tests.helpers import refusal, run


def test_gaussian_scores_give_a_straight_line_with_points_where_theory_puts_them():
    quantiles = norm.ppf(np.linspace(0, 1, 200_001)[1:-1])
    system = Detection(3 * quantiles + 4.5, 3 * quantiles - 4.5)  # Calibrated, three deviations apart.
    (axes,) = det_figure({"a": system}, "", calibrated=["a"]).axes
    _, curve, *markers = axes.lines
    x, y = curve.get_xydata()[(np.abs(curve.get_xydata()) < 3).all(axis=1)].T
    assert len(x) > 50 and x + y == approx(-3, abs=0.02)
    expected = [(-1.5 - threshold / 3, threshold / 3 - 1.5) for threshold in np.log([1, 99, 999, 99])]
    assert np.array([marker.get_xydata()[0] for marker in markers]) == approx(np.array(expected), abs=0.05)
    assert norm.cdf(axes.get_xticks()) * 100 == approx([float(label.get_text()) for label in axes.get_xticklabels()])


def test_tool_keeps_names_as_text_and_never_overwrites_scores(here):
    Path("trials").write_text("a x target\na y nontarget\n")
    Path("_$\\bad$").write_text("a x 1\na y 0\n")
    Path("tied").write_text("a x 0\na y 0\n")
    run("plot_det.py", "--title=$\\worse$", "trials", "_$\\bad$", "tied", "det.SVG")
    assert all(text in Path("det.SVG").read_text() for text in ("_$\\bad$", "$\\worse$", "tied"))
    run("plot_det.py", "--labels=Ours, $\\theirs$", "trials", "_$\\bad$", "tied", "det.SVG")
    assert "$\\theirs$" in Path("det.SVG").read_text() and "tied" not in Path("det.SVG").read_text()
    assert "must end in .pdf" in refusal("plot_det.py", "trials", "_$\\bad$", "tied")
    assert Path("tied").read_text() == "a x 0\na y 0\n"
