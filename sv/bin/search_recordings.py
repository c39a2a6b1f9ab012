#!/usr/bin/env python3
"""Find a speaker in an index: in which recordings, and when. Only likely hits are shown, unless --all is given.

Prints the best first, with tabs between the recording, the cosine, the LLR, the voice's turns in seconds, and the
channel if one was chosen. Each <query> is a file, - for standard input, or scp:<wav.scp>. With --speakers it is the
name of an enrolled speaker. With several, each line starts with its query.

Usage: search_recordings.py [options] <system-dir> <index-dir> <query>...
 e.g.: search_recordings.py pretrained calls.index query.wav
       search_recordings.py --speakers=people pretrained calls.index Fay
See also: index_recordings.py
"""

from dataclasses import dataclass

from sv import cli
from sv.daily.index import Index
from sv.daily.ranking import SearchSettings, search, search_speaker
from sv.daily.store import Store
from sv.daily.tools import OutputSettings, answer_each
from sv.settings import setting
from sv.system.loading import StoredSystem


@dataclass(frozen=True)
class Options(SearchSettings):
    speakers: str = setting("", "STORE: take each query as the name of a speaker who is enrolled there")


def main(system_dir: str, index_dir: str, query: str, *more: str, options: Options, output: OutputSettings) -> int:
    system, index = StoredSystem(system_dir), Index(index_dir)
    if not options.speakers:
        return answer_each([query, *more], lambda audio: search(system, index, audio, options), options, output)
    for name in query, *more:
        for hit in search_speaker(system, index, Store(options.speakers), name, options):
            print(hit.serialise(output.json, file=name if more or output.json else None))
    return 0


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
