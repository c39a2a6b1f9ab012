#!/usr/bin/env python3
"""List the speakers with the most speech, as a spk2utt.

Usage: select_anchors.py <count> <data-dir> <spk2utt-out>
"""

from sv import cli
from sv.errors import InputError
from sv.io.datadir import DataDir
from sv.io.text import write_table


def main(count: str, data_dir: str, spk2utt_out: str) -> None:
    data = DataDir.read(data_dir)
    if int(count) < 3:
        raise InputError(f"--num-anchors must be at least 3, not {count}")
    if "utt2num_voiced" not in data.tables:
        raise InputError(f"{data_dir} has no utt2num_voiced; run steps/make_features.sh on it")
    spk2utt, voiced = data.spk2utt, data.tables["utt2num_voiced"]
    speakers = sorted(spk2utt, key=lambda speaker: -sum(int(voiced.get(utt, 0)) for utt in spk2utt[speaker]))
    if len(speakers) < int(count):
        cli.log.warning("Using %d anchors instead of %s, as %s has no more speakers", len(speakers), count, data_dir)
    write_table(spk2utt_out, {speaker: " ".join(spk2utt[speaker]) for speaker in speakers[: int(count)]})


if __name__ == "__main__":
    cli.run(main)
