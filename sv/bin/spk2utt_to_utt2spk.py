#!/usr/bin/env python3
"""Turn a spk2utt file, or stdin, into utt2spk on stdout, keeping its order.

Also known as utils/spk2utt_to_utt2spk.pl.

Usage: spk2utt_to_utt2spk.py [<spk2utt>]
 e.g.: spk2utt_to_utt2spk.py data/train/spk2utt > data/train/utt2spk
See also: utt2spk_to_spk2utt.py
"""

from sv import cli
from sv.errors import InputError, nonempty
from sv.io.text import read_entries, write_lines


def main(spk2utt: str = "-") -> None:
    utt2spk: dict[str, str] = {}
    for where, speaker, utts in nonempty(read_entries(spk2utt), spk2utt):
        for utt in utts.split():
            if utt in utt2spk:
                raise InputError(f"{where}: {utt} is listed already, for {utt2spk[utt]}")
            utt2spk[utt] = speaker
    write_lines("-", map(" ".join, utt2spk.items()))


if __name__ == "__main__":
    cli.run(main, echo=False)
