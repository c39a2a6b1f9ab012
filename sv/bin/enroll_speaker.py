#!/usr/bin/env python3
"""Enrol a speaker from audio files of any common format, into a speaker store that the first enrolment creates.

Each file is one utterance and must hold speech; --min-speech applies to their sum. After an error, nothing has changed.
A file that is plainly of another voice than the rest is refused. So is one that holds several voices, which are then
listed for --voice or --exclude to choose from. One <audio> may be -, for standard input.

Usage: enroll_speaker.py [options] <system-dir> <speaker-store> <name> <audio>...
 e.g.: enroll_speaker.py exp/system speakers alice monday.wav friday.mp3
See also: verify_speaker.py, identify_speaker.py, list_speakers.py, remove_speaker.py
"""

from sv import cli
from sv.daily.enrolling import EnrollSettings, enroll
from sv.daily.store import Store
from sv.daily.tools import OutputSettings, audio_arguments
from sv.system.loading import StoredSystem


def main(
    system: str, store: str, name: str, audio: str, *more: str, settings: EnrollSettings, output: OutputSettings
) -> None:
    speaker = enroll(StoredSystem(system), Store(store), name, audio_arguments([audio, *more]), settings)
    cli.log.info("Enrolled %r on %d recordings with %.1f s of speech", name, speaker.recordings, speaker.seconds)
    output.confirm(**speaker.fields())


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
