#!/usr/bin/env python3
"""Erase a speaker from a speaker store. No other speaker's verification score changes.

Usage: remove_speaker.py [options] <speaker-store> <name>
 e.g.: remove_speaker.py speakers alice
See also: enroll_speaker.py, list_speakers.py, remove_recording.py
"""

from sv import cli
from sv.daily.store import Store
from sv.daily.tools import OutputSettings


def main(store: str, name: str, *, output: OutputSettings) -> None:
    Store(store).remove(name)
    cli.log.info("Removed %r", name)
    output.confirm(removed=name)


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
