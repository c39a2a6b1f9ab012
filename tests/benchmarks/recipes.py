#!/usr/bin/env python3
"""Time presets of egs/librispeech, and show their errors.

Times are the CPU seconds of all processes, with --nj 1 and one thread. The runs stay in <out-dir>/<preset>, where
daily.py finds a system. The default presets take about 8 minutes together.

Usage: recipes.py <LibriSpeech-dir> <noise-dir> <out-dir> [<preset>...]
 e.g.: tests/benchmarks/recipes.py /corpora/LibriSpeech /corpora/noise timed svm-paper
"""

import sys
from pathlib import Path

from measure import once

from sv import cli
from sv.errors import InputError
from tests.helpers import ROOT
from tests.recipes.demos import eers

PRESETS = "svm-paper", "anchor-paper", "tuned"


def main(corpus: str, noise: str, out: str, *presets: str) -> None:
    sys.stdout.reconfigure(line_buffering=True)
    for preset in presets or PRESETS:
        if (folder := Path(out, preset)).exists():
            raise InputError(f"{folder} exists, and a second run would reuse its training; choose another <out-dir>")
        options = "--corpus", corpus, "--noise", noise, "--preset", preset, "--nj", "1"
        cost = once(ROOT / "egs/librispeech/run.sh", *options, "--work", folder)
        print(f"{preset}: {cost.seconds:.0f} s")
        for (test_set, score), eer in sorted(eers(folder).items()):
            print(f"  EER of {score} on {test_set}: {eer:.2f}")


if __name__ == "__main__":
    cli.run(main)
