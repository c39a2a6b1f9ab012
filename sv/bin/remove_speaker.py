#!/usr/bin/env python3
"""Erase a speaker from a speaker store. No other speaker's verification score changes.

Usage: remove_speaker.py <speaker-store> <name>
 e.g.: remove_speaker.py speakers alice
See also: enroll_speaker.py, list_speakers.py
"""

from sv import cli
from sv.daily.store import Store


def main(store: str, name: str) -> None:
    Store(store).remove(name)
    cli.log.info("Removed %r", name)


if __name__ == "__main__":
    cli.run(main, echo=False)
