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
from corpus.mismatch import mismatched_data
from sv import cli
from sv.datatools.repair import standardised
from sv.datatools.same_audio import shared_audio
from sv.errors import InputError, examples
from sv.io.lists.datadir import combine
from sv.io.text import write_lines
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    mismatch_corpus: str = setting("", "Kaldi data directory from which the mismatched anchors are drawn")
    spk2gender: str = setting("", "Lines such as '101 m', in place of the disc's speaker.doc")
    seed: int = setting(0, "Seed of the draws of speakers", minimum=0)


def main(corpus: str, data: str, *, options: Options) -> None:
    paths, genders = yoho.read_disc(corpus, options.spk2gender)
    evaluation = yoho.draw_evaluation(paths, genders, options.seed)
    disc = yoho.data_dir(paths, genders)
    enroll, test = (
        disc.subset(phrase.utt for phrase in paths if phrase.speaker in evaluation and phrase.part == part)
        for part in ("enroll", "verify")
    )
    roles = yoho.training_roles(paths, evaluation)
    train = disc.subset(roles)
    train.tables["utt2roles"] = roles
    anchors = [gender for speaker, gender in train.genders.items() if speaker not in evaluation]
    notes = ["the UBM has heard the evaluation speakers' enrolment audio, as in the paper"]
    if options.mismatch_corpus:
        mismatched = mismatched_data(options.mismatch_corpus, anchors, options.seed)
        if shared := sorted({utt for _, utt in shared_audio(mismatched, test)}):
            raise InputError(f"--mismatch-corpus holds {len(shared)} of the tests ({examples(shared)}); give another")
        train = standardised(combine([train, mismatched]))
        notes.append(f"mismatched anchors: {Path(options.mismatch_corpus).resolve().name}")

    for name, directory in {"train": train, "enroll": enroll, "verify": test}.items():
        directory.write(Path(data, name))
    trials = (
        f"{model} {utt} {'target' if model == speaker else 'nontarget known'}"
        for model in sorted(evaluation)
        for utt, speaker in test.utt2spk.items()
    )
    write_lines(Path(data, "verify/trials"), trials)
    write_lines(Path(data, "notes"), notes)
    write_lines(Path(data, "test2enroll"), ["verify enroll"])
    cli.log.info("Prepared %d speakers with %d tests, and %d anchors", len(evaluation), len(test.utt2spk), len(anchors))


if __name__ == "__main__":
    cli.run(main)
