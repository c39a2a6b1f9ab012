#!/usr/bin/env python3
"""Rank indexed recordings by how much they sound like the speaker of a query.

Prints the best first, with tabs between the recording, the cosine of the anchor vectors and, with --rescore, the LLR.
Rescoring reads the best recordings again, from where they were when indexed.
Each <audio> is a file, - for standard input, or scp:<wav.scp>. With several, each line starts with its query.

Usage: search_recordings.py [options] <system-dir> <index-dir> <audio>...
 e.g.: search_recordings.py --top=5 --rescore=50 exp/system calls.index query.wav
See also: index_recordings.py
"""

from sv import cli
from sv.daily.index import Index
from sv.daily.ranking import SearchSettings, search
from sv.daily.tools import OutputSettings, answer_each
from sv.system.loading import StoredSystem


def main(
    system_dir: str, index_dir: str, audio: str, *more: str, settings: SearchSettings, output: OutputSettings
) -> int:
    system, index = StoredSystem(system_dir), Index(index_dir)
    return answer_each([audio, *more], lambda query: search(system, index, query, settings), settings, output)


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
