#!/usr/bin/env python3
"""Measure search precision on dev-clean, and a query against a million synthetic vectors.

As in egs/librispeech, a speaker's first chapter is set apart if they have several. Its utterances are the queries,
and all others are indexed, so a hit always crosses sessions. Needs 1.3 GB of temporary space.

Usage: search.py <system-dir> <LibriSpeech-dir>
 e.g.: tests/benchmarks/search.py egs/librispeech/exp/system /corpora/LibriSpeech
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import cost

from sv import cli, daily
from sv.daily.index import Entry, open_index_writer, search_vector
from sv.daily.sources import Source
from sv.frontend.resample import resample
from sv.io.audio import read_audio, wav_bytes
from sv.models.distances import unit_length

MILLION = 1_000_000


def cpu_seconds(work):
    times = []
    for _ in range(5):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def split(corpus):
    """The queries of each speaker, and the recordings to index."""
    queries, archive = {}, []
    for speaker in sorted(corpus.glob("dev-clean/*/")):
        chapters = [sorted(c.glob("*.flac")) for c in sorted(speaker.glob("*/"), key=lambda c: int(c.name))]
        if len(chapters) > 1:
            queries[speaker.name] = chapters.pop(0)
        archive += [file for chapter in chapters for file in chapter]
    return queries, archive


def precision(system, folder, queries, archive):
    start = time.process_time()
    unusable = daily.build_index(system, folder, archive)
    print(f"indexed {len(archive) - len(unusable)} of {len(archive)} recordings in {time.process_time() - start:.0f} s")
    for title, count, rescore in ("every query", None, 0), ("one query a speaker", 1, 0), ("the same, rescored", 1, 50):
        settings = daily.SearchSettings(top=10, rescore=rescore, min_speech=0)
        right = np.array(
            [
                [Path(hit.key).parts[-3] == speaker for hit in daily.search(system, daily.Index(folder), f, settings)]
                for speaker, files in queries.items()
                for f in files[:count]
            ]
        )
        figures = ", ".join(f"{100 * right[:, :top].mean():.1f} % at {top}" for top in (1, 5, 10))
        print(f"{title} ({len(right)}): precision {figures}")


def million(system_dir, system, folder, query):
    dim, random = (
        len(search_vector(system, system.listen(query, daily.AudioSettings()))),
        np.random.default_rng(0),
    )
    with open_index_writer(system, folder) as writer:
        for first in range(0, MILLION, 10_000):
            for n, vector in enumerate(unit_length(random.standard_normal((10_000, dim), "f")), first):
                writer.add(
                    Entry(Source(f"call-{n}", f"/archive/call-{n}.wav", "", -1), f"/archive/call-{n}.wav"), vector
                )
            writer.commit()
    ours = cpu_seconds(lambda: daily.search(system, daily.Index(folder), query))
    peer = cpu_seconds(lambda: (np.fromfile(folder / "vectors.f32", "f").reshape(-1, dim) @ np.ones(dim, "f")).argmax())
    print(f"a million vectors of {dim}: {ours:.2f} s after start-up, {ours / peer:.1f} x NumPy's load and product")
    print("search_recordings.py: {:.2f} s, {:.0f} MB".format(*cost("search_recordings.py", system_dir, folder, query)))
    added = cost("index_recordings.py", system_dir, folder, query, runs=1)
    print("index_recordings.py, adding one: {:.2f} s, {:.0f} MB".format(*added))


def main(system_dir: str, corpus: str) -> None:
    system, (queries, archive) = daily.System(system_dir), split(Path(corpus))
    files = next(iter(queries.values()))
    samples = np.concatenate([resample(*read_audio(file), 8000) for file in files])[:80_000]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "query.wav").write_bytes(wav_bytes(samples, 8000))
        million(system_dir, system, scratch / "million", scratch / "query.wav")
        precision(system, scratch / "index", queries, archive)


if __name__ == "__main__":
    cli.run(main)
