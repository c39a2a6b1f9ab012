#!/usr/bin/env python3
"""Measure what adapting does for a system on another corpus, for docs/results.md.

<corpus-dir> holds the data directories train, enroll and test, and their trials. Its train is the pool to adapt on.

Usage: adaptation.py <system-dir> <corpus-dir>
 e.g.: tests/benchmarks/adaptation.py egs/librispeech/exp/system /corpora/speechocean762
"""

import tempfile
from pathlib import Path

import numpy as np

from sv import cli, daily
from sv.io.lists.datadir import DataDir
from sv.io.lists.scores import match_scores, write_scores
from sv.io.lists.trials import read_labelled_trials
from tests.helpers import run


def main(system_dir: str, corpus_dir: str) -> None:
    system, corpus = daily.System(system_dir), Path(corpus_dir)
    train, (trials, is_target) = DataDir.read(corpus / "train"), read_labelled_trials(corpus / "trials")
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "audio")).mkdir()
        for utt in (utt for utts in train.spk2utt.values() for utt in utts[:3]):
            file = (corpus / "train" / train.tables["wav.scp"][utt]).resolve()
            (folder / file.name).symlink_to(file)
        print("| Adapted on | EER, % | False accepts at 4.6, % | Misses at 4.6, % | Cllr | minCllr |")
        for number, (title, pool) in enumerate(
            [("Nothing", None), ("A folder", folder), ("A data directory", corpus / "train")]
        ):
            adapted = daily.adapt(system, pool, Path(scratch, str(number))) if pool else system
            scores = Path(scratch, f"{number}.scores")
            run("score_trials.py", adapted.files.folder, corpus / "enroll", corpus / "test", corpus / "trials", scores)
            llrs = match_scores(trials, scores)
            llrs[np.isnan(llrs)] = np.nanmin(llrs)  # The trials of an unusable test count as rejected.
            write_scores(scores, trials, llrs)
            metrics = dict(line.split() for line in run("compute_metrics.py", corpus / "trials", scores).splitlines())
            errors = 100 * (llrs[~is_target] >= np.log(99)).mean(), 100 * (llrs[is_target] < np.log(99)).mean()
            figures = metrics["eer"], f"{errors[0]:.2f}", f"{errors[1]:.0f}", metrics["cllr"], metrics["min_cllr"]
            print("|", " | ".join([title, *figures]), "|", flush=True)


if __name__ == "__main__":
    cli.run(main)
