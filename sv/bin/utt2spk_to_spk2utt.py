#!/usr/bin/env python3
"""Turn an utt2spk file, or stdin, into spk2utt on stdout, keeping its order.

Also known as utils/utt2spk_to_spk2utt.pl.

Usage: utt2spk_to_spk2utt.py [<utt2spk>]
 e.g.: utt2spk_to_spk2utt.py data/train/utt2spk > data/train/spk2utt
See also: spk2utt_to_utt2spk.py
"""

from sv import cli
from sv.errors import nonempty
from sv.io.text import read_entries, write_lines


def main(utt2spk: str = "-") -> None:
    spk2utt: dict[str, list[str]] = {}
    for _, utt, speaker in nonempty(read_entries(utt2spk, 2), utt2spk):
        spk2utt.setdefault(speaker, []).append(utt)
    write_lines("-", (" ".join([speaker, *utts]) for speaker, utts in spk2utt.items()))


if __name__ == "__main__":
    cli.run(main, echo=False)
