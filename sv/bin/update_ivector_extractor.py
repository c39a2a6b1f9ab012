#!/usr/bin/env python3
"""Add the sums of one EM iteration, and estimate the next i-vector extractor from them.

Usage: update_ivector_extractor.py [options] <extractor-in> <extractor-out> <sums-in>...
 e.g.: update_ivector_extractor.py 0.ie 1.ie 1.acc 2.acc
See also: acc_ivector_stats.py
"""

from sv import cli
from sv.io.kaldi.ivector_file import extractor_origin, read_extractor, read_sums, write_extractor
from sv.io.origin import agree, common_origin
from sv.io.overwrite import IvectorExtractorOut
from sv.models.ivectors import update


def main(extractor_in: str, extractor_out: IvectorExtractorOut, first: str, *others: str) -> None:
    model = read_extractor(extractor_in)
    origin = agree((extractor_in, extractor_origin(model)), (first, common_origin(extractor_in, first, *others)))
    del origin["extractor"]
    sums = read_sums(first, model)
    for name in others:
        sums.add(read_sums(name, model))
    write_extractor(extractor_out, update(model, sums), origin)


if __name__ == "__main__":
    cli.run(main)
