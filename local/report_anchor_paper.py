#!/usr/bin/env python3
"""Print Tables 1 and 2 of the anchor paper (Yang, Yang and Wu) for a finished run, and draw its Figure 2.

They go to paper_tables.txt, figure2.pdf and figure2.png in <exp-dir>/results.

Usage: report_anchor_paper.py [options] <data-dir> <exp-dir>
 e.g.: report_anchor_paper.py data exp
See also: prepare_an4.py, prepare_yoho.py
"""

from pathlib import Path

import numpy as np

from corpus.paper import FORMATS, Paper
from sv import cli
from sv.evaluation.det_plot import plot_det
from sv.evaluation.systems import ANCHORS, MISMATCHED
from sv.io.kaldi.tables import read_vectors
from sv.recipe.results import read_scored_set
from sv.recipe.sets import read_parts

ANCHOR_SETS = {"Matching": "", "Mismatching": "_mismatched"}
# The published values. The paper has none for the correlation metric.
SCORES = {"Matching": (-1.29, -2.43, 0.78), "Mismatching": (-14.69, -49.90, -5.95)}
EERS = {"Euclidean": (33.25, 35.71), "Angular": (21.53, 30.38), "Correlation": (None, None), "Rank": (19.96, 22.89)}


def score_distribution(exp: Path, suffix: str) -> tuple[float, float, float]:
    """The mean, least and greatest of all anchors' scores for all tests."""
    tables = (f"scp:{part}/anchors{suffix}/verify.scp" for part in read_parts(exp))
    scores = np.hstack([read_vectors(table)[1].ravel() for table in tables])
    return scores.mean(dtype=float), scores.min(), scores.max()


def main(data_dir: str, exp_dir: str) -> None:
    data, exp = Path(data_dir), Path(exp_dir)
    paper, scored = Paper(data, exp), read_scored_set(data, exp, "verify", "enroll")
    detections = paper.detections(scored, ANCHORS + MISMATCHED)

    rows = [["Anchor set", "Mean score", "Min score", "Max score"]]
    for name, suffix in ANCHOR_SETS.items():
        pairs = zip(score_distribution(exp, suffix), SCORES[name], strict=True)
        rows.append([name, *(paper.cell(ours, published, 2) for ours, published in pairs)])
    paper.add_table("Table 1. Distribution of scores in the two anchor sets", rows)

    rows, curves = [["Metric", *(f"{name} set" for name in ANCHOR_SETS)]], {}
    for metric, eers in EERS.items():
        rows.append([metric])
        for (name, suffix), published in zip(ANCHOR_SETS.items(), eers, strict=True):
            detection = detections[f"anchor_{metric.lower()}{suffix}"]
            rows[-1].append(paper.cell(100 * detection.eer(), published, 2))
            if published:
                curves[f"{metric}, {name.lower()}"] = detection
    paper.add_table("Table 2. EER (%) by metric and anchor set", rows)
    paper.add_figure("figure2", plot_det(curves, paper.title("Figure 2. Metrics and anchor sets"), FORMATS))
    paper.finish("The tables follow Yang, Yang and Wu.")


if __name__ == "__main__":
    cli.run(main)
