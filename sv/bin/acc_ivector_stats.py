#!/usr/bin/env python3
"""Accumulate the sums for one EM iteration of an i-vector extractor, from the statistics of utterances.

Usage: acc_ivector_stats.py [options] <extractor-in> <stats-rspecifier> <sums-out>
 e.g.: acc_ivector_stats.py 0.ie ark:stats.1.ark 1.acc
See also: compute_utterance_stats.py, update_ivector_extractor.py
"""

from collections.abc import Iterator

from sv import cli
from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.kaldi.ivector_file import extractor_origin, read_extractor, write_sums
from sv.io.kaldi.tables import read_arrays
from sv.io.origin import common_origin
from sv.io.overwrite import IvectorStatsOut
from sv.models.ivectors import accumulate


def main(extractor: str, stats_in: str, sums_out: IvectorStatsOut) -> None:
    origin, model = common_origin(extractor, stats_in), read_extractor(extractor)

    def utterances() -> Iterator[FloatArray]:
        for key, stats in read_arrays(stats_in, ndim=2):
            if stats.shape != model.stats_shape or stats[:, 0].min() < 0:
                raise InputError(f"{stats_in}: {key} is not statistics of shape {model.stats_shape}, for {extractor}")
            yield stats

    sums, gain = accumulate(model, utterances())
    cli.log.info("I-vectors gain %.4f a frame, over %d frames", gain / max(sums.frames, 1), sums.frames)
    write_sums(sums_out, sums, origin | extractor_origin(model))


if __name__ == "__main__":
    cli.run(main)
