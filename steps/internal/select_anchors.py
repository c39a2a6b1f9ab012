#!/usr/bin/env python3
"""List the speakers with the most speech, as a spk2utt.

Usage: select_anchors.py [options] <data-dir> <spk2utt-out>
"""

from sv import cli
from sv.errors import InputError
from sv.io.lists.datadir import DataDir
from sv.io.text import write_table
from sv.system.extractors.anchors import AnchorOptions


def main(data_dir: str, spk2utt_out: str, *, options: AnchorOptions) -> None:
    data, count = DataDir.read(data_dir), options.num_anchors
    if "utt2num_voiced" not in data.tables:
        raise InputError(f"{data_dir} has no utt2num_voiced; run steps/make_features.sh on it")
    spk2utt, voiced = data.spk2utt, data.tables["utt2num_voiced"]
    speakers = sorted(spk2utt, key=lambda speaker: -sum(int(voiced.get(utt, 0)) for utt in spk2utt[speaker]))
    if len(speakers) < count:
        cli.log.warning("Using %d anchors instead of %s, as %s has no more speakers", len(speakers), count, data_dir)
    write_table(spk2utt_out, {speaker: " ".join(spk2utt[speaker]) for speaker in speakers[:count]})


if __name__ == "__main__":
    cli.run(main)
