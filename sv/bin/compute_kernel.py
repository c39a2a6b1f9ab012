#!/usr/bin/env python3
"""Compute the SVM kernel of a large enrolment set, in jobs that fill one folder, for enroll_models.py --kernel.

The kernel holds the products between the stream's background vectors and, if there will be anti-models, the set's.
N vectors take 4 N^2 bytes. A stream without SVMs has no kernel, and nothing is written.

Usage: compute_kernel.py [options] <system-dir or exp> <stream> <vectors-rspecifier> <utt2spk> <kernel-dir-out>
 e.g.: compute_kernel.py --job=1/8 exp svm scp:exp/supervectors/enroll.scp exp/sets/enroll/utt2spk kernel
See also: enroll_models.py
"""

from dataclasses import dataclass

from sv import cli
from sv.settings import setting
from sv.system.selection import EnrolmentSettings


@dataclass(frozen=True)
class Options(EnrolmentSettings):
    job: str = setting("1/1", "Compute only this share of the kernel: 2/4 is the second of four")
    anti: bool = setting(True, "Whether enroll_models.py will be asked for anti-models")


def main(system: str, name: str, vectors: str, utt2spk: str, kernel_dir: str, *, options: Options) -> None:
    stream = options.stream(system, name)
    stream.origin(vectors)  # Refuses vectors that do not match the stream, before the long work.
    with options.open_set(stream, vectors, utt2spk, wants_anti=options.anti) as enrolment:
        enrolment.write_kernel(kernel_dir, options)


if __name__ == "__main__":
    cli.run(main)
