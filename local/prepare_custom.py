#!/usr/bin/env python3
"""Prepare a work directory's data from your own Kaldi data directories and trials, which are only read.

Audio is used if all three directories have wav.scp, and otherwise their feats.scp and vad.scp. The trials' models
are speakers or utterances of <enroll>, and their tests are utterances of <test>.

Usage: prepare_custom.py [options] <train> <enroll> <test> <trials> <data-out>
 e.g.: prepare_custom.py ~/sre16/data/sre ~/sre16/data/eval_enroll ~/sre16/data/eval_test ~/sre16/trials data
See also: make_data_dir.py, make_trials.py
"""

from pathlib import Path

from corpus.custom import CustomSettings, prepare
from sv import cli


def main(train: str, enroll: str, test: str, trials: str, data_out: str, *, settings: CustomSettings) -> None:
    prepare([Path(train), Path(enroll), Path(test)], trials, Path(data_out), settings)


if __name__ == "__main__":
    cli.run(main)
