#!/usr/bin/env python3
"""List the enrolled speakers, with tabs between name, gender, recordings and seconds of speech.

The gender is `all` unless the system is gender-dependent. Backslashes and control characters are printed as escapes.

Usage: list_speakers.py <speaker-store>
 e.g.: list_speakers.py speakers
See also: enroll_speaker.py, remove_speaker.py
"""

from sv import cli
from sv.daily.store import Store


def main(store: str) -> None:
    for speaker in Store(store).speakers():
        print(speaker.serialise())


if __name__ == "__main__":
    cli.run(main, echo=False)
