#!/usr/bin/env python3
"""Time presets of egs/librispeech against another checkout of the toolkit, and show the errors of both.

Times are the CPU seconds of all processes, with --nj 1 and one thread. The runs stay in <out-dir>/<preset>/ours and
peer, where daily.py finds the two systems. The default presets take about 15 minutes together.

Usage: recipes.py <LibriSpeech-dir> <noise-dir> <peer-checkout> <out-dir> [<preset>...]
 e.g.: tests/benchmarks/recipes.py /corpora/LibriSpeech /corpora/noise ../v0.1.0 timed svm-paper
"""

import sys
from pathlib import Path

from measure import once

from sv import cli
from sv.errors import InputError
from tests.helpers import ROOT
from tests.recipes.demos import eers

PRESETS = "svm-paper", "anchor-paper", "tuned"


def main(corpus: str, noise: str, peer_checkout: str, out: str, *presets: str) -> None:
    sys.stdout.reconfigure(line_buffering=True)
    for preset in presets or PRESETS:
        if (folder := Path(out, preset)).exists():
            raise InputError(f"{folder} exists, and a second run would reuse its training; choose another <out-dir>")
        options = "--corpus", corpus, "--noise", noise, "--preset", preset, "--nj", "1"
        ours, peer = (
            once(checkout / "egs/librispeech/run.sh", *options, "--work", folder / side)
            for side, checkout in {"ours": ROOT, "peer": Path(peer_checkout).absolute()}.items()
        )
        print(f"{preset}: ours {ours.seconds:.0f} s, peer {peer.seconds:.0f} s; {peer.seconds / ours.seconds:.2f} x")
        own, others = eers(folder / "ours"), eers(folder / "peer")
        for key in sorted(own.keys() & others.keys()):
            print(f"  EER of {key[1]} on {key[0]}: ours {own[key]:.2f}, peer {others[key]:.2f}")


if __name__ == "__main__":
    cli.run(main)
