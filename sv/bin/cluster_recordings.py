#!/usr/bin/env python3
"""Group recordings by speaker, without being told how many there are, and print a utt2spk.

Each <audio> is a file, a folder to search for audio files, or scp:<wav.scp>, which is cut by any `segments` beside it.
A recording is taken to hold one speaker. Unusable ones are named, counted and left out.

Usage: cluster_recordings.py [options] <system-dir> <audio>...
 e.g.: cluster_recordings.py pretrained scp:data/unlabelled/wav.scp > data/unlabelled/utt2spk
See also: check_labels.py, diarize_recordings.py
"""

import logging

from sv import cli
from sv.daily.grouping import ClusterSettings, cluster
from sv.daily.results import printable
from sv.daily.tools import OutputSettings
from sv.system.loading import StoredSystem
from sv.threads import ThreadSettings

log = logging.getLogger("sv")


def main(
    system: str, audio: str, *more: str, settings: ClusterSettings, threads: ThreadSettings, output: OutputSettings
) -> None:
    utt2spk = cluster(StoredSystem(system), [audio, *more], settings, num_threads=threads.num_threads)
    for key, speaker in sorted(utt2spk.items()):
        if output.json:
            output.confirm(key=key, speaker=speaker)
        else:
            print(key if key.isprintable() else printable(key), speaker)
    log.info("Found %d speakers in %d recordings", len(set(utt2spk.values())), len(utt2spk))


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
