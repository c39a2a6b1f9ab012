#!/usr/bin/env python3
"""Make the data directories and trials of the anchor paper from YOHO (LDC94S16).

Fifty speakers, ten of them women, are drawn for evaluation, and every one is tried against every test. The others
are the matched anchors. The corpus may be anywhere below <corpus>, in either letter case.

Usage: prepare_yoho.py [options] <corpus> <data-dir>
 e.g.: prepare_yoho.py --mismatch-corpus=/corpora/srmc/data /corpora/LDC94S16 data
See also: make_yoho_demo.py
"""

from dataclasses import dataclass
from pathlib import Path

from corpus import yoho
from corpus.anchor_paper import anchor_genders, data_dir, draw_evaluation, notes, write_experiment
from corpus.mismatch import mismatched_data
from sv import cli
from sv.io.text import write_lines
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    mismatch_corpus: str = setting("", "Kaldi data directory from which the mismatched anchors are drawn")
    spk2gender: str = setting("", "Lines such as '101 m', in place of the disc's speaker.doc")
    seed: int = setting(0, "Seed of the draws of speakers", minimum=0)


def main(corpus: str, data: str, *, options: Options) -> None:
    paths, genders = yoho.read_disc(corpus, options.spk2gender)
    evaluation = draw_evaluation(paths, genders, yoho.EVALUATION_SPEAKERS, options.seed)
    mismatched = None
    if options.mismatch_corpus:
        anchors = anchor_genders(paths, genders, evaluation).values()
        mismatched = mismatched_data(options.mismatch_corpus, anchors, options.seed, yoho.ANCHOR_SECONDS)
    write_experiment(Path(data), data_dir(paths, genders), paths, evaluation, mismatched)
    write_lines(Path(data, "notes"), notes(options.mismatch_corpus))


if __name__ == "__main__":
    cli.run(main)
