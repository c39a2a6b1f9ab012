#!/usr/bin/env python3
"""Write a small synthetic corpus in the layout of the YOHO disc: all 138 speakers, with fewer phrases.

Usage: make_yoho_demo.py [options] <corpus-out>
 e.g.: make_yoho_demo.py demo/yoho
See also: prepare_yoho.py
"""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from corpus.demo import write_list, write_sphere
from corpus.voices import speak
from corpus.yoho import SPEAKERS
from sv import cli
from sv.progress import progress
from sv.settings import Settings, setting

PARTS = {"enroll": (4, 2), "verify": (2, 2)}  # Sessions, and phrases in each.


@dataclass(frozen=True)
class Options(Settings):
    seconds: float = setting(2.5, "Length of a phrase", minimum=0.01, maximum=60)


def main(corpus: str, *, options: Options) -> None:
    random = np.random.default_rng(0)
    shuffled = random.permutation([gender for gender, count in SPEAKERS.items() for _ in range(count)])
    genders = {str(speaker): str(gender) for speaker, gender in enumerate(shuffled, 101)}
    for speaker, gender in progress(genders.items(), "speakers", len(genders)):
        for part, (sessions, phrases) in PARTS.items():
            for session, take in product(range(1, sessions + 1), range(phrases)):
                prompt = "_".join(map(str, random.integers(21, 98, 3)))
                samples = speak(speaker, gender, f"{part} {session}", options.seconds, take=take)
                path = Path(corpus, part, speaker, str(session), f"{prompt}.wav")
                write_sphere(path, [samples], coding="PCM_16")
    rows = (f"{speaker}  {gender.upper()}  Nowhere" for speaker, gender in genders.items())
    write_list(Path(corpus, "speaker.doc"), ["Synthetic voices in the layout of YOHO", "", *rows])


if __name__ == "__main__":
    cli.run(main)
