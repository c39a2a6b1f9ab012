#!/usr/bin/env python3
"""Copy a table of matrices or vectors, to change its form or to look at it.

Usage: copy_feats.py [options] <rspecifier> <wspecifier>
 e.g.: copy_feats.py scp:data/train/feats.scp ark,t:- | head
       copy_feats.py --compress ark:raw.ark ark,scp:feats.ark,feats.scp
See also: compute_mfcc.py
"""

from dataclasses import dataclass

from sv import cli
from sv.errors import nonempty
from sv.io.kaldi.tables import open_run_writer, read_runs
from sv.io.origin import origin_of
from sv.io.overwrite import CopiedArraysOut
from sv.progress import progress
from sv.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    compress: bool = setting(False, "Write binary matrices in Kaldi's lossy form, about one byte a value")


def main(rspecifier: str, wspecifier: CopiedArraysOut, *, options: Options) -> None:
    done = 0
    with open_run_writer(wspecifier, origin=origin_of(rspecifier), compress=options.compress) as write:
        for keys, arrays in progress(nonempty(read_runs(rspecifier), rspecifier), "runs of entries"):
            write(keys, arrays)
            done += len(keys)
    cli.log.info("Copied %d entries", done)


if __name__ == "__main__":
    cli.run(main)
