#!/usr/bin/env python3
"""Train a linear SVM for each speaker of <enroll-utt2spk> against the background, from any Kaldi vectors.

An SVM is written as one vector: its weights, then its bias. With a second output, anti-model SVMs are trained too,
whose negatives include the other enrolled speakers. A speaker's own background vectors are never negatives.

Usage: train_svms.py [options] <background-rspecifier> <background-utt2spk> <enroll-rspecifier> <enroll-utt2spk>
                     <svms-wspecifier> [<anti-svms-wspecifier>]
 e.g.: train_svms.py --nap=nap.mat scp:train.scp train/utt2spk scp:enroll.scp enroll/utt2spk ark:svm.ark ark:anti.ark
See also: train_nap.py, score_svms.py
"""

from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from sv import cli
from sv.errors import InputError, examples
from sv.io.kaldi.models import nap_dim, read_nap
from sv.io.kaldi.tables import open_writer, read_vectors
from sv.io.origin import projected_origin
from sv.io.overwrite import ArraysOut
from sv.io.text import read_table
from sv.models.nap import project
from sv.models.svm import SvmSettings, SvmTrainer, check_count, targets_of
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    nap: str = setting("", "NAP matrix to project with; what the SVMs then score needs no projection")
    model2spk: str = setting("", "Each model's real speaker, where <enroll-utt2spk> names models that are not speakers")


def main(
    background_in: str,
    background_utt2spk: str,
    enroll_in: str,
    enroll_utt2spk: str,
    svms_out: ArraysOut,
    anti_out: ArraysOut = "",
    *,
    settings: SvmSettings,
    options: Options,
) -> None:
    nap = read_nap(options.nap) if options.nap else np.zeros((0, 0))
    origin = projected_origin(options.nap, nap, background_in, enroll_in)
    speakers, models = read_table(background_utt2spk, 2), read_table(enroll_utt2spk, 2)
    speaker_of = read_table(options.model2spk, 2) if options.model2spk else None
    if speaker_of is not None and (missing := set(models.values()) - speaker_of.keys()):
        raise InputError(f"{options.model2spk} lacks {len(missing)} models: {examples(sorted(missing))}")
    is_cohort = (enroll_in, models) == (background_in, speakers)
    check_count(len(speakers) + (0 if is_cohort else len(models)))

    background = project(read_vectors(background_in, list(speakers), nap_dim(nap))[1], nap)
    enrolment = None if is_cohort else project(read_vectors(enroll_in, list(models), background.shape[1])[1], nap)
    trainer = SvmTrainer(background, list(speakers.values()), settings)
    targets = targets_of(list(models.values()), speaker_of)
    if enrolment is None:  # Every other speaker is a negative already, so the anti-models are the same.
        kinds = [trainer.train_cohort(list(targets.values()))] * 2
    else:
        kinds = trainer.train(enrolment, list(targets.values()), anti=bool(anti_out))
    with ExitStack() as outputs:
        for wspecifier, svms in zip(filter(None, [svms_out, anti_out]), kinds, strict=False):
            write = outputs.enter_context(open_writer(wspecifier, origin=origin))
            for model, svm in zip(targets, svms, strict=True):
                write(model, svm)
    cli.log.info("Trained SVMs for %d models against %d background vectors", len(targets), len(speakers))


if __name__ == "__main__":
    cli.run(main)
