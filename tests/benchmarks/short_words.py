#!/usr/bin/env python3
"""Count the short words of AN4 in which no speech is found, at 8 kHz.

Usage: short_words.py <an4-dir>
 e.g.: tests/benchmarks/short_words.py /corpora/an4
"""

import re
from pathlib import Path

from sounds import read, tight_word

from sv import cli
from sv.frontend.speech import find_speech
from tests.frontend.sounds import RATE

DIGITS = {"ZERO", "OH", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE"}


def report(title, words):
    missed = [not find_speech(word, RATE).length for word in words if word is not None]
    print(f"{len(missed)} {title}: {sum(missed)} are no speech ({sum(missed) / len(missed):.1%})", flush=True)


def main(corpus: str) -> None:
    files = {path.stem: path for path in Path(corpus, "wav").glob("*/*/*")}
    said = {}
    for transcription in sorted(Path(corpus, "etc").glob("*.transcription")):
        for line in transcription.read_text().splitlines():
            *words, utt = re.sub(r"</?s>|[()]", "", line).split()
            said[files[utt]] = words
    report("recordings of one word", (read(path) for path, words in said.items() if len(words) == 1))
    cuts = {path: tight_word(read(path)) for path in said}
    report("tight cuts of 0.4 to 0.8 s", cuts.values())
    report("of those, from strings of digits", (cut for path, cut in cuts.items() if set(said[path]) <= DIGITS))


if __name__ == "__main__":
    cli.run(main)
