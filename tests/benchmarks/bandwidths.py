#!/usr/bin/env python3
"""Measure a system on AN4 at 16 kHz, at 8 kHz and mixed, for docs/results.md.

Each speaker enrols on three sentences, and three others are tested against everyone of their gender.

Usage: bandwidths.py <system-dir> <AN4-dir>
 e.g.: tests/benchmarks/bandwidths.py pretrained /corpora/an4
"""

from contextlib import suppress
from itertools import islice, product
from pathlib import Path

import numpy as np

from sv import cli, daily
from sv.errors import UnusableError
from sv.evaluation.metrics import eer
from sv.frontend.resample import resample
from sv.io.audio import read_audio
from sv.recording import Recording

RATES, LLR = (16000, 8000), 5


def usable(system, files):
    """Each file's vectors at each rate."""
    for samples, own_rate in map(read_audio, files):
        with suppress(UnusableError):
            heard = {rate: system.hear(Recording(resample(samples, own_rate, rate), rate), 1) for rate in RATES}
            yield {rate: system.parts["all"].vectors([recording]) for rate, recording in heard.items()}


def main(system_dir: str, corpus: str) -> None:
    system, folders = daily.System(system_dir), sorted(Path(corpus).glob("wav/*/*/"))
    speakers = {folder.name: list(islice(usable(system, sorted(folder.iterdir())[::-1]), 6)) for folder in folders}
    part, speakers = system.parts["all"], {name: own for name, own in speakers.items() if len(own) == 6}
    owners = np.repeat(list(speakers), 3)
    is_target = np.equal.outer(list(speakers), owners)
    is_stranger = np.equal.outer([name[0] for name in speakers], [name[0] for name in owners]) & ~is_target
    print(f"{len(speakers)} speakers\n| Enrolment | Test | EER | Strangers over LLR {LLR} | True speakers under it |")
    for enrolled, tested in product(RATES, RATES):
        models = {name: part.train(name, [each[enrolled] for each in own[::2]]) for name, own in speakers.items()}
        tests = [each[tested] for own in speakers.values() for each in own[1::2]]
        llrs = part.llrs(models, [np.vstack(own) for own in zip(*tests, strict=True)])
        true, strangers = llrs[is_target], llrs[is_stranger]
        figures = eer(true, strangers), np.mean(strangers > LLR), np.mean(true <= LLR)
        print(f"| {enrolled} | {tested} |", *(f"{100 * figure:.1f} |" for figure in figures))


if __name__ == "__main__":
    cli.run(main)
