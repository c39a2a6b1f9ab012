#!/usr/bin/env python3
"""Print Tables 1 to 3 of the SVM paper (Sun, Lee and Ma) for a finished run, and draw its Figures 2 to 4.

They go to paper_tables.txt and figure*.pdf and .png in <exp-dir>/results. What a run has no tests for is left out.

Usage: report_sre12.py [options] <data-dir> <exp-dir>
 e.g.: report_sre12.py data exp
See also: prepare_sre12.py, write_submission.py
"""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from corpus.paper import FORMATS, Paper
from corpus.sre12_core import CONDITIONS
from sv import cli
from sv.evaluation.det_plot import figure_files, plot_det
from sv.evaluation.metrics import Detection
from sv.evaluation.tables import number
from sv.recipe.results import read_scored_sets

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Systems = Mapping[str, Detection]
Series = dict[str, list[float]]

SYSTEMS = {
    "svm": "KL-SVM, simple",
    "anti": "KL-SVM-anti, simple",
    "svm_compound": "KL-SVM, compound",
    "anti_compound": "KL-SVM-anti, compound",
}
SCORE_TYPES = {"Simple": ("svm", "anti"), "Compound": ("svm_compound", "anti_compound")}
NOISES = {"": "Clean", "_15db": "15 dB", "_6db": "6 dB"}
CORE = {f"core/{flag}": name for flag, name in CONDITIONS.items()}
TABLES = {
    "Table 1. The pre-SRE12 DEV set": {f"dev{suffix}": name for suffix, name in NOISES.items()},
    "Table 2. The pre-SRE12 EVAL set": {f"eval{suffix}": name for suffix, name in NOISES.items()},
    "Table 3. The five common conditions of the SRE12 core task": CORE,
}
PUBLISHED = {  # EER in percent and DCF, in the order of SYSTEMS.
    "dev": ((0.721, 0.089), (0.427, 0.039), (0.296, 0.032), (0.312, 0.026)),
    "dev_15db": ((1.366, 0.139), (0.849, 0.069), (0.558, 0.062), (0.505, 0.050)),
    "dev_6db": ((3.348, 0.261), (2.508, 0.175), (1.797, 0.163), (1.710, 0.138)),
    "eval": ((0.577, 0.093), (0.532, 0.050), (0.343, 0.045), (0.469, 0.038)),
    "eval_15db": ((1.202, 0.203), (1.057, 0.130), (0.704, 0.126), (0.733, 0.107)),
    "eval_6db": ((3.680, 0.429), (3.041, 0.294), (2.439, 0.311), (2.361, 0.256)),
    "core/cc1": ((4.559, 0.347), (3.516, 0.268), (3.964, 0.278), (3.357, 0.253)),
    "core/cc2": ((2.469, 0.2943), (2.409, 0.232), (1.768, 0.209), (1.991, 0.198)),
    "core/cc3": ((4.276, 0.283), (3.622, 0.188), (4.173, 0.247), (3.458, 0.187)),
    "core/cc4": ((2.813, 0.376), (2.587, 0.281), (2.056, 0.299), (2.035, 0.245)),
    "core/cc5": ((3.117, 0.339), (2.926, 0.262), (2.190, 0.238), (2.388, 0.219)),
}


def errors(detection: Detection) -> tuple[float, float]:
    return 100 * detection.eer(), detection.min_cprimary()


def add_table(paper: Paper, title: str, conditions: Mapping[str, str], results: Mapping[str, Systems]) -> None:
    rows = [["", "", *["KL-SVM"] * 2, *["KL-SVM-anti"] * 2], ["Scores", "Test", *["EER %", "DCF"] * 2]]
    for score_type, systems in SCORE_TYPES.items():
        for test_set, name in conditions.items():
            rows.append([score_type, name])
            for system in systems:
                published = PUBLISHED[test_set][list(SYSTEMS).index(system)]
                pairs = zip(errors(results[test_set][system]), published, strict=True)
                rows[-1] += [paper.cell(ours, theirs, 3) for ours, theirs in pairs]
    paper.add_table(title, rows, names=2)


def relative_changes(system: Detection) -> list[float]:
    """By what percentage the EER and the DCF change from known to unknown non-targets (section 4.3.3).

    NaN where either kind of trial is absent, or there are no errors on the known ones.
    """
    if not len(system.known) or not len(system.unknown):
        return [math.nan, math.nan]
    known, unknown = (errors(Detection(system.targets, scores)) for scores in (system.known, system.unknown))
    return [100 * (after / before - 1) if before else math.nan for before, after in zip(known, unknown, strict=True)]


def draw_bars(axes: "Axes", series: Series) -> None:
    width = 0.8 / len(series)
    for index, (name, values) in enumerate(series.items()):
        bars = axes.bar(np.arange(len(values)) - 0.4 + (index + 0.5) * width, values, width, label=name)
        axes.bar_label(bars, [f"{value:.3g}" for value in values], fontsize=6.5)


def draw_lines(axes: "Axes", series: Series) -> None:
    """As in the paper, the classical system is dashed and the anti-model solid."""
    for (name, values), style in zip(series.items(), ["o--", "s-"], strict=True):
        axes.plot(values, style, label=name)


def plot_panels(
    panels: Mapping[str, Series], groups: Sequence[str], title: str, draw: Callable[["Axes", Series], None]
) -> dict[str, bytes]:
    """One panel for each quantity, in which each series has a value for each group."""
    from matplotlib.figure import Figure

    figure = Figure((7.5, 1.4 + 2.4 * len(panels)), layout="constrained")
    figure.suptitle(title, fontsize=11)
    for row, (quantity, series) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(len(panels), 1, row)
        draw(axes, series)
        axes.axhline(0, color="#333333", linewidth=0.8)
        axes.margins(y=0.1)
        axes.set_xticks(range(len(groups)), groups)
        axes.set(xlim=(-0.5, len(groups) - 0.5), ylabel=quantity)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return figure_files(figure, FORMATS)


def add_core_figures(paper: Paper, core: Mapping[str, Systems]) -> None:
    """Figures 3 and 4, and the numbers behind Figure 4, from the systems of each named condition."""
    costs = {name: [systems[system].min_cprimary() for systems in core.values()] for system, name in SYSTEMS.items()}
    title = paper.title("Figure 3. Minimum DCF in the core task")
    paper.add_figure("figure3", plot_panels({"Minimum DCF": costs}, list(core), title, draw_bars))

    changes = {
        SYSTEMS[system]: [relative_changes(systems[system]) for systems in core.values()]
        for system in SCORE_TYPES["Compound"]
    }
    panels = {
        f"Change in {metric} (%)": {name: [pair[i] for pair in pairs] for name, pairs in changes.items()}
        for i, metric in enumerate(["EER", "DCF"])
    }
    title = "Figure 4. Relative change from known to unknown non-targets, compound scores"
    paper.add_figure("figure4", plot_panels(panels, list(core), paper.title(title), draw_lines))
    rows = [["", *["KL-SVM"] * 2, *["KL-SVM-anti"] * 2], ["Test", *["EER (%)", "DCF (%)"] * 2]]
    for name, classical, anti in zip(core, *changes.values(), strict=True):
        rows.append([name, *(number(change, 1, "+") for change in classical + anti)])
    paper.add_table(title, rows)


def main(data_dir: str, exp_dir: str) -> None:
    data, exp = Path(data_dir), Path(exp_dir)
    paper = Paper(data, exp)
    results = {
        scored.name: paper.detections(scored, SYSTEMS)
        for scored in read_scored_sets(data, exp)
        if scored.name in PUBLISHED and not scored.obstacle
    }
    for title, conditions in TABLES.items():
        if present := {test_set: name for test_set, name in conditions.items() if test_set in results}:
            add_table(paper, title, present, results)
    for figure, test_set, noise in [("2a", "dev", "clean"), ("2b", "dev_6db", "6 dB")]:
        if test_set in results:
            curves = {name: results[test_set][system] for system, name in SYSTEMS.items()}
            title = paper.title(f"Figure {figure}. The pre-SRE12 DEV set, {noise}")
            paper.add_figure(f"figure{figure}", plot_det(curves, title, FORMATS))
    if core := {name: results[test_set] for test_set, name in CORE.items() if test_set in results}:
        add_core_figures(paper, core)
    paper.finish("The tables follow Sun, Lee and Ma. DCF is the minimum C_primary.")


if __name__ == "__main__":
    cli.run(main)
