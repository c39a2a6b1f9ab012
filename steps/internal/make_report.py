#!/usr/bin/env python3
"""Write a run's results: results.txt, summary.txt, results.tsv, claims.tsv, index.html and DET plots.

Each further argument, `[name=]path`, is set beside the run; steps/report.sh explains them.

Usage: make_report.py [options] <data-dir> <exp-dir> <results-dir> [<other>...]
 e.g.: make_report.py data exp exp/results
See also: compute_metrics.py, plot_det.py
"""

import platform
import re
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from sv import __version__, cli
from sv.errors import InputError
from sv.evaluation.page import Run, render_page
from sv.evaluation.summary import Summary, summarise
from sv.evaluation.tables import claims_tsv, results_tsv, short_table, terminal_table
from sv.io.kaldi.gmm_file import read_gmm
from sv.io.kaldi.models import read_nap
from sv.io.streams import open_output
from sv.io.text import read_table
from sv.progress import progress
from sv.recipe.catalogue import read_catalogue
from sv.recipe.comparison import open_rivals, with_rivals
from sv.recipe.results import (
    optional_lines,
    read_label,
    read_pairs,
    read_scored_set,
    read_skipped,
    report_files,
    with_conditions,
)
from sv.recipe.sets import read_parts
from sv.settings import Settings, setting

LIBRARIES = "numpy", "scipy", "numba", "kaldiio", "soundfile", "soxr", "matplotlib"


@dataclass(frozen=True)
class Options(Settings):
    test_set: str = setting("", "Report only this test set")
    reject_missing: bool = setting(False, "Count the trials that an outside score file lacks as rejected")


def model_sizes(exp: Path) -> dict[str, str]:
    """The sizes that were used, which small data puts below the settings."""
    sizes: dict[str, int] = {}
    for part in read_parts(exp) if (exp / "parts").exists() else ():
        for home in (part, *part.glob("streams/*")):
            sizes |= {
                f"Gaussians in {p.parent.relative_to(exp)}": read_gmm(p).size for p in home.glob("ubm/final.dubm")
            }
            sizes |= {f"anchors in {p.parent.relative_to(exp)}": len(read_table(p)) for p in home.glob("*/anchors.scp")}
            sizes |= {f"rank of {p.parent.relative_to(exp)}": len(read_nap(p)) for p in home.glob("nap/final.mat")}
    return {name: str(size) for name, size in sorted(sizes.items())}


def describe_run(data: Path, exp: Path) -> Run:
    skipped = {path.parent.name: read_skipped(path.parent) for path in sorted(data.glob("*/skipped"))}
    settings = (line.split(None, 1) for line in optional_lines(exp / "settings"))
    configs = sorted(path for path in (exp / "conf").rglob("*") if path.is_file())
    return Run(
        label=read_label(data),
        notes=optional_lines(data / "notes"),
        skipped={name: reasons for name, reasons in skipped.items() if reasons},
        settings={name: "".join(value) for name, *value in settings} | model_sizes(exp),
        configs={str(path.relative_to(exp)): path.read_text("utf-8-sig", "replace") for path in configs},
        versions={"kaldi-sv": __version__, "Python": platform.python_version()} | {n: version(n) for n in LIBRARIES},
    )


def plot_files(summaries: list[Summary]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for summary in summaries:
        for group, plot in summary.plots.items():
            stem = re.sub(r"[^a-z0-9]+", "_", f"det {summary.name[:100]} {group}".lower())
            while f"{stem}.pdf" in files:  # Two test sets may differ only in case or punctuation.
                stem += "_"
            files |= {f"{stem}.{kind}": content for kind, content in plot.items()}
    return files


def main(data_dir: str, exp_dir: str, results_dir: str, *others: str, options: Options) -> None:
    data, exp, results = Path(data_dir), Path(exp_dir), Path(results_dir)
    test_sets = read_pairs(data)
    if options.test_set:
        if options.test_set not in test_sets:
            raise InputError(f"--test-set must be one of {', '.join(test_sets)}, not '{options.test_set}'")
        test_sets = {options.test_set: test_sets[options.test_set]}
    run, catalogue = describe_run(data, exp), read_catalogue(data, exp)
    rivals = open_rivals(others, list(test_sets), catalogue, options.reject_missing)
    label = "; ".join(filter(None, [run.label, *(rival.label for rival in rivals)]))
    run = replace(run, label=label, notes=run.notes + [note for rival in rivals for note in rival.notes])
    summaries = [
        summarise(scored, catalogue, label)
        for name, enroll in progress(test_sets.items(), "test sets", len(test_sets))
        for scored in with_conditions(with_rivals(read_scored_set(data, exp, name, enroll), rivals))
    ]
    texts = {
        "results.txt": "\n".join(terminal_table(summaries, catalogue, label, run.notes)) + "\n",
        "summary.txt": "\n".join(short_table(summaries, catalogue, label, run.notes)) + "\n",
        "results.tsv": results_tsv(summaries, catalogue, label),
        "claims.tsv": claims_tsv({summary.name: summary.claims for summary in summaries}, label),
        "index.html": render_page(summaries, catalogue, run),
    }
    if rivals:
        texts["comparisons.tsv"] = claims_tsv({summary.name: summary.comparisons for summary in summaries}, label)
    files = plot_files(summaries) | {name: text.encode() for name, text in texts.items()}
    results.mkdir(parents=True, exist_ok=True)
    with ExitStack() as outputs:  # No file gets its name until all are written.
        for name, content in files.items():
            stream = outputs.enter_context(open_output(results / name))
            stream.write(content)
            stream.flush()
    for path in report_files(results):
        if path.name.startswith(("det_", "comparisons.")) and path.name not in files:
            path.unlink()


if __name__ == "__main__":
    cli.run(main)
