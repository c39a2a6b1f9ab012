#!/usr/bin/env python3
"""Add the training speakers of our speechocean762 protocol to a data directory.

They are the first, the third and so on of the 125 speakers in the corpus's train/. The others are kept for tests.
speechocean762 is by Zhang et al. (Interspeech 2021), and is free for any use.

Usage: add_speechocean.py <corpus-dir> <data-dir>
"""

from pathlib import Path

from sv import cli
from sv.errors import InputError
from sv.io.audio import wav_scp_value
from sv.io.lists.datadir import DataDir, combine
from sv.io.text import read_table

SPEAKERS = 63


def main(corpus: str, data_dir: str) -> None:
    train = Path(corpus, "train").absolute()
    utt2spk, genders, files = (read_table(train / name, 2) for name in ("utt2spk", "spk2gender", "wav.scp"))
    speakers = sorted(set(utt2spk.values()))
    if len(speakers) not in (SPEAKERS, 2 * SPEAKERS - 1):  # A copy may have been divided already.
        raise InputError(f"{train} has {len(speakers)} speakers, so it is not speechocean762's")
    speakers = speakers[:: 1 if len(speakers) == SPEAKERS else 2]
    base = train.parent if (train.parent / "WAVE").is_dir() else train
    names = {utt: f"ocean{speaker}-{utt}" for utt, speaker in utt2spk.items() if speaker in speakers}
    tables = {
        "utt2spk": {name: name.partition("-")[0] for name in names.values()},
        "utt2session": {name: name for name in names.values()},
        "wav.scp": {name: wav_scp_value(base / files[utt]) for utt, name in names.items()},
        "spk2gender": {f"ocean{speaker}": genders[speaker] for speaker in speakers},
    }
    combine([DataDir.read(data_dir), DataDir(tables)]).write(data_dir)
    cli.log.info("Added %d utterances of %d speakers", len(names), len(speakers))


if __name__ == "__main__":
    cli.run(main)
