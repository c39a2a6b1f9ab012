#!/usr/bin/env python3
"""Sum the statistics of one EM iteration, and estimate the next UBM from them.

Usage: update_ubm.py [options] <model-out> <stats-in>...
 e.g.: update_ubm.py 1.dubm 1.acc 2.acc
See also: acc_ubm_stats.py
"""

from sv import cli
from sv.errors import InputError
from sv.io.kaldi.gmm_file import write_gmm
from sv.io.kaldi.stats_file import read_stats
from sv.io.origin import common_origin
from sv.io.overwrite import GmmOut
from sv.models.ubm import UpdateSettings, update


def main(model_out: GmmOut, first: str, *others: str, settings: UpdateSettings) -> None:
    origin = common_origin(first, *others)
    origin.pop("ubm", None)
    total = read_stats(first)
    for name in others:
        stats = read_stats(name)
        if stats.sums.shape != total.sums.shape:
            raise InputError(f"{name} has (Gaussians, dimension) {stats.sums.shape}, but {first} {total.sums.shape}")
        total += stats
    write_gmm(model_out, update(total, settings), origin=origin)


if __name__ == "__main__":
    cli.run(main)
