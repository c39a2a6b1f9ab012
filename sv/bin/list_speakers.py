#!/usr/bin/env python3
"""List the enrolled speakers, with tabs between name, gender, recordings and seconds of speech.

The gender is `all` unless the system is gender-dependent. Backslashes and control characters are printed as escapes.
With a name, that speaker's recordings are listed: id, seconds of speech and file.

Usage: list_speakers.py [options] <speaker-store> [<name>]
 e.g.: list_speakers.py speakers
See also: enroll_speaker.py, remove_speaker.py, remove_recording.py
"""

from sv import cli
from sv.daily.store import Store
from sv.daily.tools import OutputSettings


def main(store: str, name: str = "", *, output: OutputSettings) -> None:
    for row in Store(store).recordings(name) if name else Store(store).speakers():
        print(row.serialise(output.json))


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
