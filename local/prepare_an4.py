#!/usr/bin/env python3
"""Make the data directories and trials of the anchor paper from AN4.

The paper's share of the speakers is drawn for evaluation, and every one is tried against every test. The others are
the matched anchors. The corpus may be anywhere below <corpus>, in any audio format.

Usage: prepare_an4.py [options] <corpus> <data-dir>
 e.g.: prepare_an4.py --seed=3 /corpora/an4 data
See also: download_an4.py, prepare_yoho.py
"""

from dataclasses import dataclass
from pathlib import Path

from corpus import an4
from corpus.anchor_paper import anchor_genders, data_dir, draw_evaluation, notes, write_experiment
from corpus.mismatch import mismatched_data
from sv import cli
from sv.io.text import write_lines
from sv.settings import Settings, setting

NOTES = [
    "AN4 has one session a speaker, so every target trial lies within one; the paper's values are for YOHO",
    "one draw of so few speakers is noisy; --seed gives another",
]


@dataclass(frozen=True)
class Options(Settings):
    mismatch_corpus: str = setting("", "Kaldi data directory from which the mismatched anchors are drawn")
    seed: int = setting(0, "Seed of the draws of speakers", minimum=0)


def main(corpus: str, data: str, *, options: Options) -> None:
    paths, genders = an4.read_corpus(corpus)
    evaluation = draw_evaluation(paths, genders, an4.evaluation_counts(genders), options.seed)
    mismatched = None
    if options.mismatch_corpus:
        anchors = anchor_genders(paths, genders, evaluation).values()
        # AN4 is so small that all of another corpus would leave it few of the UBM's Gaussians.
        mismatched = mismatched_data(options.mismatch_corpus, anchors, options.seed, an4.ANCHOR_SECONDS, is_cut=True)
    disc = data_dir(paths, genders)
    disc.tables["utt2session"] = dict(disc.utt2spk)
    write_experiment(Path(data), disc, paths, evaluation, mismatched)
    write_lines(Path(data, "notes"), NOTES + notes(options.mismatch_corpus))


if __name__ == "__main__":
    cli.run(main)
