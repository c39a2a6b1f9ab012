#!/usr/bin/env python3
"""Enrol each speaker of <utt2spk> with one stream of a system or of a run, from the vectors of their utterances.

With a second output, anti-models are written too, if the stream's back end has them and the models are speakers.
--job takes a share of the models. Anti-models depend on every speaker, so their jobs also need --kernel.

Usage: enroll_models.py [options] <system-dir or exp> <stream> <vectors-rspecifier> <utt2spk> <models-wspecifier>
                        [<anti-models-wspecifier>]
 e.g.: enroll_models.py exp svm scp:exp/supervectors/enroll.scp exp/sets/enroll/utt2spk ark:svm.ark ark:anti.ark
See also: compute_kernel.py, train_backend.py, score_trials.py, train_svms.py
"""

from contextlib import ExitStack
from dataclasses import dataclass

from sv import cli
from sv.io.kaldi.tables import open_writer
from sv.io.overwrite import ArraysOut
from sv.settings import setting
from sv.system.selection import EnrolmentSettings


@dataclass(frozen=True)
class Options(EnrolmentSettings):
    job: str = setting("1/1", "Enrol only this share of the models: 2/4 is the second of four")
    kernel: str = setting("", "The folder that compute_kernel.py has filled, given the same arguments")


def main(
    system: str, name: str, vectors: str, utt2spk: str, out: ArraysOut, anti_out: ArraysOut = "", *, options: Options
) -> None:
    stream = options.stream(system, name)
    origin = stream.origin(vectors)
    with options.open_set(stream, vectors, utt2spk, wants_anti=bool(anti_out)) as enrolment, ExitStack() as stack:
        tables = [out, anti_out] if enrolment.has_anti else [out]
        writers = [stack.enter_context(open_writer(table, origin=origin)) for table in tables]
        enrolment.enroll(writers, options, options.kernel)


if __name__ == "__main__":
    cli.run(main)
