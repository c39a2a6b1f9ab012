#!/usr/bin/env python3
"""Decide whether two recordings are of one speaker. Exits with 0 to accept, 1 if not and 2 on any error.

Prints what verify_speaker.py does. Each recording is enrolled and tested against the other, and the LLR is the mean of
the two. By default a system without a pretrained network accepts only if it is adapted to such audio.

Usage: compare_speakers.py [options] <system-dir> <audio> <audio>
 e.g.: compare_speakers.py exp/system monday.wav friday.mp3
See also: verify_speaker.py, adapt_system.py
"""

from sv import cli
from sv.daily.decision import DecisionSettings
from sv.daily.speakers import compare
from sv.daily.tools import OutputSettings, audio_arguments
from sv.system.loading import StoredSystem


def main(system: str, first: str, second: str, *, settings: DecisionSettings, output: OutputSettings) -> int:
    one, other = audio_arguments([first, second])
    verdict = compare(StoredSystem(system), one, other, settings)
    print(verdict.serialise(output.json))
    return 0 if verdict.accepted else 1


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
