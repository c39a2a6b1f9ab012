#!/usr/bin/env python3
"""Prepare a work directory's data from your own Kaldi data directories and trials, which are only read.

Audio is used if all the directories have wav.scp, and otherwise their feats.scp and vad.scp. The trials' models
are speakers or utterances of <enroll>, and their tests are utterances of <test>.

Usage: prepare_custom.py [options] <train> <enroll> <test> <trials> [<enroll> <test> <trials>]... <data-out>
 e.g.: prepare_custom.py ~/sre16/data/sre ~/sre16/data/eval_enroll ~/sre16/data/eval_test ~/sre16/trials data
See also: make_data_dir.py, make_trials.py
"""

from pathlib import Path

from corpus.custom import CustomSettings, TestSet, prepare
from sv import cli
from sv.errors import InputError


def main(train: str, enroll: str, test: str, trials: str, *more: str, settings: CustomSettings) -> None:
    *paths, data_out = map(Path, (enroll, test, trials, *more))
    if len(paths) % 3:
        raise InputError("each test set needs <enroll> <test> <trials>, and <data-out> comes last")
    prepare(Path(train), [TestSet(*paths[start : start + 3]) for start in range(0, len(paths), 3)], data_out, settings)


if __name__ == "__main__":
    cli.run(main)
