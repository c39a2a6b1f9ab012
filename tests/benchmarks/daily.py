#!/usr/bin/env python3
"""Measure enrolment, verification, identification and the size of a system.

Times are the CPU seconds of whole processes on one thread. Speakers of dev-clean enrol on their first five files. The
large stores mix the models of real speakers, and the hour repeats one speaker.
It takes about two minutes and 4 GB of temporary space.

Usage: daily.py <system-dir> <LibriSpeech-dir>
 e.g.: tests/benchmarks/daily.py egs/librispeech/exp/system /corpora/LibriSpeech
"""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import CACHED_BYTECODE, ONE_THREAD, Cost, cost

from sv import cli
from sv.frontend.resample import resample
from sv.io.audio import read_audio, wav_bytes

SPEAKERS = 6

ENROL_IN_TURN = """import sys, time
from sv import daily
system, store, files = daily.System(sys.argv[1]), daily.Store(sys.argv[2]), sys.argv[3:]
for first in range(0, len(files), 5):
    start = time.process_time()
    daily.enroll(system, store, f"speaker {first // 5}", files[first : first + 5])
    print(time.process_time() - start)"""
MIX_SPEAKERS = """import random, sys
from sv import daily
from sv.daily.store import StoredRecording
from sv.system.stream import StreamModel
system, real, large = daily.System(sys.argv[1]), daily.Store(sys.argv[2]), daily.Store(sys.argv[3])
speakers = real.speakers()
with real.transaction(system) as stored:
    models = [stored.model(system.parts[s.gender], s.name) for s in speakers]
    sources = [(s.gender, model, min(stored.recordings(s.name).items())) for s, model in zip(speakers, models)]
random.seed(0)
with large.transaction(system, write=True, create=True) as stored:
    for number in range(int(sys.argv[4])):
        (gender, first, (key, recording)), (_, second, _) = random.sample(sources, 2)
        share = random.random()
        model = [StreamModel(*(share * a + (1 - share) * b for a, b in zip(*pair))) for pair in zip(first, second)]
        original = StoredRecording(recording.seconds, [rows[:1] for rows in recording.vectors])
        stored.put(f"speaker {number}", gender, model, {key: original})"""


def python(program, *arguments):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.check_output(command, env=os.environ | ONE_THREAD | CACHED_BYTECODE)


def report(job, used):
    memory = f"{used.megabytes:.0f} MB" if used.megabytes else ""
    print(f"| {job} | {used.seconds:.2f} s | {memory} |")


def measure(job, tool, *arguments, runs=1):
    command = shlex.join(map(str, [tool, *arguments]))
    if tool.startswith(("verify", "identify")):
        command += " || test $? = 1"  # That status is an answer.
    report(job, cost(command, runs=runs))


def main(system_dir: str, corpus: str) -> None:
    system, speakers = Path(system_dir).absolute(), sorted(Path(corpus).absolute().glob("dev-clean/*/"))[:SPEAKERS]
    files = [sorted(speaker.glob("*/*.flac")) for speaker in speakers]
    samples = np.concatenate([resample(*read_audio(file), 8000) for file in files[0][5:10]])[:80_000]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        (test := Path("test.wav")).write_bytes(wav_bytes(samples, 8000))
        size = sum(file.stat().st_size for file in system.rglob("*") if file.is_file()) / 2**20
        print(f"| Job | Time | Memory |\n|---|---|---|\n| A stored system, on disk | | {size:.0f} MB |")

        times = python(ENROL_IN_TURN, system, "real", *(file for own in files for file in own[:5])).split()
        measure("Enrol five files", "enroll_speaker.py", "--replace", system, "one", "speaker 0", *files[0][:5], runs=3)
        report("Each further speaker in one process", Cost(statistics.median(map(float, times[1:])), 0))
        measure(f"Verify 10 s, {SPEAKERS} enrolled", "verify_speaker.py", system, "real", "speaker 0", test, runs=7)

        speech = np.concatenate([read_audio(file)[0] for file in files[0]])
        (hour := Path("hour.wav")).write_bytes(wav_bytes(np.resize(speech, 3600 * 16000), 16000))
        measure("Enrol on an hour", "enroll_speaker.py", system, "long", "speaker", hour)
        measure("Verify an hour", "verify_speaker.py", system, "long", "speaker", hour)

        python(MIX_SPEAKERS, system, "real", "large", 1000)
        measure("Identify among 1,000", "identify_speaker.py", system, "large", test, runs=3)
        python(MIX_SPEAKERS, system, "real", "largest", 10_000)
        identify = "identify_speaker.py", system, "largest", test
        measure("Identify among 10,000 who enrolled with another system, the first time", *identify)
        measure("Identify among 10,000", *identify, runs=3)
        measure("Verify among them", "verify_speaker.py", system, "largest", "speaker 0", test)
        measure("Enrol one more", "enroll_speaker.py", system, "largest", "new", *files[0][:5])
        measure("List them", "list_speakers.py", "largest")
        measure("Remove one", "remove_speaker.py", "largest", "new")


if __name__ == "__main__":
    cli.run(main)
