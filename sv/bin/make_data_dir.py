#!/usr/bin/env python3
"""Make a data directory from a folder of <speaker>/.../<audio>, or from another toolkit's manifest.

Utterance ids are the paths with hyphens for slashes, and the folders below a speaker's are sessions (utt2session).
For Common Voice, the speakers of clips/ are read from the .tsv files beside it.
A manifest is NeMo's JSON lines, Lhotse's cuts or supervisions, or SpeechBrain's CSV; its offsets become segments.

Usage: make_data_dir.py [options] <audio-dir-or-manifest> <data-out>
 e.g.: make_data_dir.py recordings/enroll data/enroll
See also: make_trials.py, decode_audio.py
"""

from pathlib import Path

from sv import cli
from sv.datatools.audio_folder import from_folder
from sv.datatools.manifest_dir import from_manifest
from sv.datatools.repair import back_up_if_changed
from sv.errors import InputError
from sv.io.audio import DecodeSettings


def main(source: str, data_out: str, *, settings: DecodeSettings) -> None:
    data = (from_folder if Path(source).is_dir() else from_manifest)(Path(source), settings)
    if lost := data.displaced(data_out):
        raise InputError(f"{data_out} holds {', '.join(lost)}, which would be lost; write to a new directory")
    back_up_if_changed(data, Path(data_out))
    data.write(data_out)
    cli.log.info("%s has %d utterances of %d speakers", data_out, len(data.utt2spk), len(data.spk2utt))


if __name__ == "__main__":
    cli.run(main)
