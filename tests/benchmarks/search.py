#!/usr/bin/env python3
"""Measure search precision on dev-clean and on calls, and a query against a million synthetic vectors.

As in egs/librispeech, a speaker's first chapter is set apart if they have several. Its utterances are the queries,
and all others are indexed, so a hit always crosses sessions. Simulated calls take `channels/` and `noise/` from beside
the corpus. Needs 2 GB of temporary space.

Usage: search.py <system-dir> <LibriSpeech-dir> [calls] [million] [sentences]
 e.g.: tests/benchmarks/search.py egs/librispeech/exp/system /corpora/LibriSpeech
"""

import shutil
import statistics
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path

import conversations
import numpy as np
from measure import cost

from sv import cli, daily
from sv.daily.catalogue import Entry
from sv.daily.index import IndexedVoice, indexed_voices, open_index_writer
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


def is_right(hit, speaker):
    return Path(hit.key).parts[-3] == speaker


def precision(system, folder, ways, names, archive):
    start = time.process_time()
    unusable = daily.build_index(system, folder, archive)
    print(f"indexed {len(archive) - len(unusable)} of {len(archive)} recordings in {time.process_time() - start:.0f} s")
    settings = daily.SearchSettings(top=10, all=True, voice=1)
    for title, query in ways.items():
        right = np.array([[is_right(hit, name) for hit in query(name, settings)] for name in names])
        figures = ", ".join(f"{100 * right[:, :top].mean():.1f} % at {top}" for top in (1, 5, 10))
        print(f"{title} ({len(right)}): precision {figures}")


def likely_hits(system, folder, ways, names, archive):
    """Every second speaker is taken out of the index."""
    present = sorted({file.parts[-3] for file in archive})[::2]
    kept = [file for file in archive if file.parts[-3] in present]
    unusable = daily.build_index(system, folder, kept, prune=True)
    usable = Counter(file.parts[-3] for file in kept if str(file) not in unusable)
    for title, query in ways.items():
        hits = {name: query(name, daily.SearchSettings(top=len(kept), voice=1)) for name in names}
        found = {name: len({hit.key for hit in hits[name] if is_right(hit, name)}) for name in hits if name in present}
        wrong = sum(not is_right(hit, name) for name in found for hit in hits[name])
        absent = [bool(hits[name]) for name in hits if name not in present]
        recall = 100 * sum(found.values()) / sum(map(usable.get, found))
        print(
            f"{title}: {np.count_nonzero(list(found.values()))} of {len(found)} speakers found, with "
            f"{recall:.0f} % of their recordings and {wrong} wrong hits; "
            f"{sum(absent)} of {len(absent)} absent speakers have a hit"
        )


def sentences(system, scratch, queries, archive):
    folder, store = scratch / "index", daily.Store(scratch / "store")
    for speaker, files in queries.items():
        daily.enroll(system, store, speaker, files[:3], daily.EnrollSettings(force=True))
    ways = {
        "one sentence": lambda name, how: daily.search(system, daily.Index(folder), queries[name][0], how),
        "enrolled on three": lambda name, how: daily.search_speaker(system, daily.Index(folder), store, name, how),
    }
    precision(system, folder, ways, list(queries), archive)
    likely_hits(system, folder, ways, list(queries), archive)


def calls(system, scratch, data):
    """Each speaker who has another chapter enrols on three sentences of it, and is sought by name."""
    speakers, turns, store = conversations.librispeech(data), {}, daily.Store(scratch / "callers")
    for call, own in conversations.calls(speakers, data):
        (file := scratch / f"{call.name}.wav").write_bytes(wav_bytes(call.samples, call.rate))
        turns[str(file)] = own
    daily.build_index(system, scratch / "calls", list(turns))
    found, shares, wrong, sought = [], [], 0, 0
    for name, _, (first, *_) in speakers:
        if others := sorted(file for file in first.parents[1].glob("*/*.flac") if file.parent != first.parent):
            daily.enroll(system, store, name, others[:3], daily.EnrollSettings(force=True))
            hits = daily.search_speaker(system, daily.Index(scratch / "calls"), store, name)
            present = {key for key, own in turns.items() if any(turn.speaker == name for turn in own)}
            found += [key in {hit.key for hit in hits} for key in present]
            wrong, sought = wrong + sum(hit.key not in present for hit in hits), sought + 1
            for hit in (hit for hit in hits if hit.key in present):
                true = [turn for turn in turns[hit.key] if turn.speaker == name]
                inside = sum(max(0, min(end, t.end) - max(start, t.start)) for start, end in hit.turns for t in true)
                shares.append(inside / np.diff(hit.turns).sum())
    print(
        f"{len(turns)} simulated calls, {sought} people sought: {sum(found)} of {len(found)} appearances found, "
        f"{wrong} hits in other calls; the person speaks in {100 * np.mean(shares):.0f} % of a hit's turns"
    )


def million(system_dir, system, folder, query):
    """Only the first 10,000 have the vectors that give LLRs, and the query lies nearest to those, to save space."""
    (voice, *_), random = indexed_voices(system, system.listen(query)), np.random.default_rng(0)
    dim = len(voice.vector)
    with open_index_writer(system, folder) as writer:
        for first in range(0, MILLION, 10_000):
            vectors = unit_length(random.standard_normal((10_000, dim), "f") + (0 if first else 10 * voice.vector))
            for n, vector in enumerate(vectors, first):
                file = f"/archive/call-{n}.wav"
                entry = Entry(Source(f"call-{n}", file, "", -1), file, "", system.binding("store"))
                writer.put(entry, [IndexedVoice(vector, voice.turns, () if first else voice.vectors)])
            writer.commit()
    ours = cpu_seconds(lambda: daily.search(system, daily.Index(folder), query))
    peer = cpu_seconds(lambda: (np.fromfile(folder / "vectors.f32", "f").reshape(-1, dim) @ np.ones(dim, "f")).argmax())
    print(f"a million vectors of {dim}: {ours:.2f} s after start-up, {ours / peer:.1f} x NumPy's load and product")
    print("search_recordings.py: {:.2f} s, {:.0f} MB".format(*cost("search_recordings.py", system_dir, folder, query)))
    copies = (shutil.copy(query, query.with_name(f"{n}.wav")) for n in count())
    print(f"adding one: {cpu_seconds(lambda: daily.build_index(system, folder, next(copies))):.2f} s after start-up")
    added = cost("index_recordings.py", system_dir, folder, query, runs=1)
    print("index_recordings.py, adding one: {:.2f} s, {:.0f} MB".format(*added))


def main(system_dir: str, corpus: str, *parts: str) -> None:
    system, (queries, archive) = daily.System(system_dir), split(Path(corpus))
    files = next(iter(queries.values()))
    samples = np.concatenate([resample(*read_audio(file), 8000) for file in files])[:80_000]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "query.wav").write_bytes(wav_bytes(samples, 8000))
        if not parts or "calls" in parts:
            calls(system, scratch, Path(corpus).parent)
        if not parts or "million" in parts:
            million(system_dir, system, scratch / "million", scratch / "query.wav")
        if not parts or "sentences" in parts:
            sentences(system, scratch, queries, archive)


if __name__ == "__main__":
    cli.run(main)
