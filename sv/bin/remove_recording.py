#!/usr/bin/env python3
"""Erase one of a speaker's recordings from a speaker store, and enrol the speaker again on the others.

<recording> is its id or its file, as `list_speakers.py <speaker-store> <name>` prints them. The audio is not needed.

Usage: remove_recording.py [options] <system-dir> <speaker-store> <name> <recording>
 e.g.: remove_recording.py pretrained speakers alice friday.mp3
See also: list_speakers.py, remove_speaker.py
"""

from sv import cli
from sv.daily.enrolling import remove_recording
from sv.daily.store import Store
from sv.daily.tools import OutputSettings
from sv.system.loading import StoredSystem


def main(system: str, store: str, name: str, recording: str, *, output: OutputSettings) -> None:
    speaker = remove_recording(StoredSystem(system), Store(store), name, recording)
    cli.log.info("%r now has %d recordings with %.1f s of speech", name, speaker.recordings, speaker.seconds)
    output.confirm(**speaker.fields())


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
