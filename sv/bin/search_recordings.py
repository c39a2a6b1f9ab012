#!/usr/bin/env python3
"""Rank indexed recordings by how much they sound like the speaker of a query.

Prints the best first, with tabs between the recording, the cosine of the anchor vectors and, with --rescore, the LLR.
Rescoring reads the best recordings again, from where they were when indexed.

Usage: search_recordings.py [options] <system-dir> <index-dir> <audio>
 e.g.: search_recordings.py --top=5 --rescore=50 exp/system calls.index query.wav
See also: index_recordings.py
"""

from sv import cli
from sv.daily.index import Index
from sv.daily.ranking import SearchSettings, search
from sv.system.loading import StoredSystem


def main(system: str, index: str, audio: str, *, settings: SearchSettings) -> None:
    for hit in search(StoredSystem(system), Index(index), audio, settings):
        print(hit.serialise())


if __name__ == "__main__":
    cli.run(main, echo=False)
