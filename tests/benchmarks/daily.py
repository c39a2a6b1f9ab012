#!/usr/bin/env python3
"""Measure enrolment, verification, identification and the size of a system, against another checkout of the toolkit.

Times are the CPU seconds of whole processes on one thread, taken in turn with the peer's. Each checkout uses its own
system, its own .venv and the first five files of speakers of dev-clean. The large stores mix the models of real
speakers. It takes about two minutes and 4 GB of temporary space.

Usage: daily.py <system-dir> <LibriSpeech-dir> <peer-checkout> <peer-system-dir>
 e.g.: tests/benchmarks/daily.py egs/librispeech/exp/system /corpora/LibriSpeech ../v0.1.0 ../v0.1.0/exp/system
"""

import os
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from measure import CACHED_BYTECODE, ONE_THREAD, Cost, median, once, side_by_side

from sv import cli
from sv.frontend.resample import resample
from sv.io.audio import read_audio, wav_bytes

SPEAKERS = 6

# These two programs run in both checkouts.
ENROL_IN_TURN = """import sys, time
from sv import daily
system, store, files = daily.System(sys.argv[1]), daily.Store(sys.argv[2]), sys.argv[3:]
for first in range(0, len(files), 5):
    start = time.process_time()
    daily.enroll(system, store, f"speaker {first // 5}", files[first : first + 5])
    print(time.process_time() - start)"""
MIX_SPEAKERS = """import random, sys
from sv import daily
system, real, large = daily.System(sys.argv[1]), daily.Store(sys.argv[2]), daily.Store(sys.argv[3])
speakers = real.speakers()
with real.transaction(system) as stored:
    sources = [(s.gender, stored.model(s.name), min(dict(stored.recordings(s.name)).items())) for s in speakers]
random.seed(0)
with large.transaction(system, write=True, create=True) as stored:
    for number in range(int(sys.argv[4])):
        (gender, first, (key, (seconds, vectors))), (_, second, _) = random.sample(sources, 2)
        share = random.random()
        model = [share * a + (1 - share) * b for a, b in zip(first, second)]
        stored.put(f"speaker {number}", gender, model, {key: (seconds, [rows[:1] for rows in vectors])})"""


class Side(NamedTuple):
    checkout: Path
    system: Path
    stores: Path

    def command(self, *words):
        """Status 1 is an answer of the tools that decide."""
        line = f"cd {shlex.quote(str(self.stores))}; . {shlex.quote(str(self.checkout / 'path.sh'))}; "
        return line + shlex.join(map(str, words)) + " || test $? = 1" * words[0].startswith(("verify", "identify"))

    def tool(self, name, *arguments):
        return self.command(name, self.system, *arguments)

    def python(self, program, *arguments):
        command = self.command("python3", "-c", program, self.system, *arguments)
        return subprocess.check_output(["bash", "-ec", command], env=os.environ | ONE_THREAD | CACHED_BYTECODE)

    def megabytes(self):
        return sum(file.stat().st_size for file in self.system.rglob("*") if file.is_file()) / 2**20


def report(job, ours, peer=None):
    def cell(cost):
        return f"{cost.seconds:.2f} s" + f", {cost.megabytes:.0f} MB" * bool(cost.megabytes)

    print(f"| {job} | {cell(ours)} | " + (f"{cell(peer)} | {peer.seconds / ours.seconds:.1f}x |" if peer else "| |"))


def compare(job, sides, runs, *words):
    report(job, *side_by_side(*(side.tool(*words) for side in sides), runs))


def main(system: str, corpus: str, peer_checkout: str, peer_system: str) -> None:
    speakers = sorted(Path(corpus).absolute().glob("dev-clean/*/"))[:SPEAKERS]
    files = [sorted(speaker.glob("*/*.flac")) for speaker in speakers]
    samples = np.concatenate([resample(*read_audio(file), 8000) for file in files[0][5:10]])[:80_000]
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as peer_scratch:
        ours = Side(Path(__file__).resolve().parents[2], Path(system).absolute(), Path(scratch))
        sides = ours, Side(Path(peer_checkout).absolute(), Path(peer_system).absolute(), Path(peer_scratch))
        (test := Path(scratch, "test.wav")).write_bytes(wav_bytes(samples, 8000))
        print("| Job | Ours | Peer | Ratio |\n|---|---|---|---|")
        size, peer_size = (side.megabytes() for side in sides)
        print(f"| A stored system | {size:.0f} MB | {peer_size:.0f} MB | {peer_size / size:.2f}x |")

        enrolment = [file for own in files for file in own[:5]]
        times = [list(map(float, side.python(ENROL_IN_TURN, "real", *enrolment).split())) for side in sides]
        compare("Enrol five files", sides, 3, "enroll_speaker.py", "--replace", "one", "speaker 0", *files[0][:5])
        report("Each further speaker in one process", *(Cost(statistics.median(own[1:]), 0) for own in times))
        compare(f"Verify 10 s, {SPEAKERS} enrolled", sides, 7, "verify_speaker.py", "real", "speaker 0", test)

        speech = [read_audio(file)[0] for own in files for file in own]
        (hour := Path(scratch, "hour.wav")).write_bytes(
            wav_bytes(np.resize(np.concatenate(speech), 3600 * 16000), 16000)
        )
        report("Enrol on an hour", once(ours.tool("enroll_speaker.py", "long", "speaker", hour)))
        report("Verify an hour", once(ours.tool("verify_speaker.py", "long", "speaker", hour)))

        for side in sides:
            side.python(MIX_SPEAKERS, "real", "large", 1000)
        compare("Identify among 1,000", sides, 3, "identify_speaker.py", "large", test)
        ours.python(MIX_SPEAKERS, "real", "largest", 10_000)
        identify = ours.tool("identify_speaker.py", "largest", test)
        report("Identify among 10,000 who enrolled with another system, the first time", once(identify))
        report("Identify among 10,000", median([once(identify) for _ in range(3)]))
        report("Verify among them", once(ours.tool("verify_speaker.py", "largest", "speaker 0", test)))
        report("Enrol one more", once(ours.tool("enroll_speaker.py", "largest", "new", *files[0][:5])))
        report("List them", once(ours.command("list_speakers.py", "largest")))
        report("Remove one", once(ours.command("remove_speaker.py", "largest", "new")))


if __name__ == "__main__":
    cli.run(main)
