#!/usr/bin/env python3
"""Draw the DET curves of one or more score lists, as PDF, PNG or SVG according to the output's name.

Each curve is the ROC convex hull on probit axes, with the EER and SRE12's two operating points marked.

Usage: plot_det.py [options] <trials> <scores>... <plot-out>
 e.g.: plot_det.py --labels="Classical,Anti-model" data/test/trials exp/scores/test/{svm,anti} det.pdf
See also: compute_metrics.py
"""

from dataclasses import dataclass
from pathlib import Path

from sv import cli
from sv.errors import InputError
from sv.evaluation.det_plot import plot_det
from sv.evaluation.metrics import Detection
from sv.evaluation.systems import score_labels
from sv.io.lists.scores import join_scores
from sv.io.lists.trials import read_labelled_trials
from sv.io.streams import open_output
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    title: str = setting("", "Text above the plot")
    labels: str = setting("", "Names for the legend, separated by commas; by default the names of the files")
    calibrated: bool = setting(False, "The scores are log-likelihood ratios: mark the actual decisions too")


def main(trials_in: str, scores_in: str, *more: str, options: Options) -> None:
    *score_lists, plot_out = [scores_in, *more]
    kind = Path(plot_out).suffix[1:].lower()
    if not score_lists or kind not in ("pdf", "png", "svg"):
        raise InputError(f"{plot_out}: the last argument is the plot to write, and must end in .pdf, .png or .svg")
    trials, is_target = read_labelled_trials(trials_in)
    labels = score_labels(score_lists, options.labels)
    systems = {
        label: Detection.of_trials(join_scores(trials, path), is_target)
        for label, path in zip(labels, score_lists, strict=True)
    }
    files = plot_det(systems, options.title, [kind], systems if options.calibrated else ())
    with open_output(plot_out) as stream:
        stream.write(files[kind])


if __name__ == "__main__":
    cli.run(main)
