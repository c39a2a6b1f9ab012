#!/usr/bin/env python3
"""Index recordings as anchor vectors, into a new folder. Unusable ones are named, counted and left out.

Each <audio> is a file, a folder to search for audio files, or scp:<wav.scp>. A wav.scp is cut by the `segments`
file beside it, if there is one.

Usage: index_recordings.py [options] <system-dir> <index-dir> <audio>...
 e.g.: index_recordings.py exp/system calls.index /archive/calls scp:data/test/wav.scp
See also: search_recordings.py
"""

from sv import cli
from sv.daily import AudioSettings, System, build_index


def main(system: str, index: str, audio: str, *more: str, settings: AudioSettings) -> None:
    build_index(System(system), index, [audio, *more], settings)


if __name__ == "__main__":
    cli.run(main, echo=False)
