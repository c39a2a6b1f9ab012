#!/usr/bin/env python3
"""Enrol each speaker of <utt2spk> with one stream of a system or of a run, from the vectors of their utterances.

With a second output, anti-models are written too, if the stream's back end has them and the models are speakers.

Usage: enroll_models.py [options] <system-dir or exp> <stream> <vectors-rspecifier> <utt2spk> <models-wspecifier>
                        [<anti-models-wspecifier>]
 e.g.: enroll_models.py exp svm scp:exp/supervectors/enroll.scp exp/sets/enroll/utt2spk ark:svm.ark ark:anti.ark
See also: train_backend.py, score_trials.py, train_svms.py
"""

from dataclasses import dataclass

from sv import cli
from sv.errors import InputError, examples, nonempty
from sv.io.overwrite import ArraysOut
from sv.io.text import read_table
from sv.settings import setting
from sv.system.enrolment import enroll_set
from sv.system.selection import PartSettings


@dataclass(frozen=True)
class Options(PartSettings):
    model2spk: str = setting("", "Each model's real speaker, where <utt2spk> names models that are not speakers")


def main(
    system: str, name: str, vectors: str, utt2spk: str, out: ArraysOut, anti_out: ArraysOut = "", *, options: Options
) -> None:
    stream, utt2model = options.stream(system, name), dict(nonempty(read_table(utt2spk, 2).items(), utt2spk))
    model2spk = read_table(options.model2spk, 2) if options.model2spk else None
    if model2spk is not None and (missing := set(utt2model.values()) - model2spk.keys()):
        raise InputError(f"{options.model2spk} lacks {len(missing)} models: {examples(sorted(missing))}")
    outputs = [out, anti_out] if anti_out else [out]
    enroll_set(stream, vectors, utt2model, outputs, model2spk=model2spk, origin=stream.origin(vectors))


if __name__ == "__main__":
    cli.run(main)
