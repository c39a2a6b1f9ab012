#!/usr/bin/env python3
"""Write the vector of every recording in a speaker store as a Kaldi table, in files that only you can read.

A key is <speaker>-<recording id>. In <speaker>, all but ASCII letters, digits and _.-~ are written as in a URL.

Usage: export_vectors.py [options] <system-dir> <speaker-store> <vectors-wspecifier>
 e.g.: export_vectors.py pretrained speakers ark,scp:xvector.ark,xvector.scp
See also: average_vectors.py, list_speakers.py
"""

import os
from dataclasses import dataclass
from urllib.parse import quote

from sv import cli
from sv.daily.store import Store
from sv.daily.tools import OutputSettings
from sv.errors import InputError
from sv.io.kaldi.tables import open_writer
from sv.io.overwrite import ArraysOut
from sv.settings import setting
from sv.system.loading import StoredSystem


@dataclass(frozen=True)
class Options(OutputSettings):
    stream: str = setting("", "The stream whose vectors to write, if not the first")


def main(system_dir: str, store: str, vectors_out: ArraysOut, *, options: Options) -> None:
    system, count = StoredSystem(system_dir), 0
    streams = [stream.name for stream in next(iter(system.parts.values())).fitted]
    if (stream := options.stream or streams[0]) not in streams:
        raise InputError(f"a store of this system has no stream '{stream}'; it has {', '.join(streams)}")
    umask = os.umask(0o077)
    try:
        with Store(store).transaction(system) as stored, open_writer(vectors_out) as write:
            for prefix, name in sorted((f"{quote(each.name, safe='')}-", each.name) for each in stored.speakers()):
                for key, recording in sorted(stored.recordings(name).items()):
                    write(prefix + key, recording.vectors[streams.index(stream)][0])
                    count += 1
    finally:
        os.umask(umask)
    options.confirm(stream=stream, recordings=count)


if __name__ == "__main__":
    cli.run(main, echo=False, error_status=2)
