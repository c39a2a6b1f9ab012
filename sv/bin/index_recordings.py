#!/usr/bin/env python3
"""Index each voice of some recordings, or add them to an index. Unusable ones are named, counted and left out.

Each <audio> is a file, a folder to search for audio files, or scp:<wav.scp>. A wav.scp is cut by the `segments`
file beside it, if there is one. A recording that the index holds is decoded again only if it may have changed, so
the same command takes in a folder's new files, or finishes a run that was interrupted.

Usage: index_recordings.py [options] <system-dir> <index-dir> <audio>...
 e.g.: index_recordings.py exp/system calls.index /archive/calls scp:data/test/wav.scp
See also: search_recordings.py
"""

from dataclasses import dataclass

from sv import cli
from sv.daily.indexing import build_index
from sv.daily.tools import OutputSettings
from sv.recording import AudioSettings
from sv.settings import setting
from sv.system.loading import StoredSystem
from sv.threads import ThreadSettings


@dataclass(frozen=True)
class Options(AudioSettings):
    prune: bool = setting(False, "Drop the indexed recordings that this command does not name, such as deleted ones")


def main(
    system: str, index: str, audio: str, *more: str, options: Options, threads: ThreadSettings, output: OutputSettings
) -> None:
    unusable = build_index(
        StoredSystem(system), index, [audio, *more], options, prune=options.prune, num_threads=threads.num_threads
    )
    output.confirm(index=index, unusable=unusable)


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
