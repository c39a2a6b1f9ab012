"""The stored system, speakers and index of format version 1, and synthetic audio to use with them."""

from pathlib import Path

from corpus.voices import speak
from sv.daily.catalogue import Entry
from sv.daily.index import IndexedVoice, open_index_writer
from sv.frontend.resample import resample
from sv.io.audio import wav_bytes
from tests.helpers import ROOT

STORED = ROOT / "tests/fixtures/daily_v1"
SYSTEM = STORED / "system"
# The stored scores come from audio at its own level, with no noise estimate made beforehand. Today's front end moves
# them by up to 0.14. This is the change that we allow an offset to make.
FRONT_END_CHANGE = 0.3


def audio(name):
    return STORED / f"audio/{name}.wav"


def record(path, speaker, seconds=3, *, take=1, rate=8000):
    """More words from the session that a stored speaker was enrolled on. A name starts with its gender."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(wav_bytes(resample(speak(speaker, speaker[0], 0, seconds, take=take), 8000, rate), rate))
    return path


def write_index(system, folder, entries):
    with open_index_writer(system, folder) as writer:
        for source, vector in entries:
            writer.put(Entry(source), [IndexedVoice(vector)])


def score_lines(path):
    return [(model, test, float(score)) for model, test, score in map(str.split, path.read_text().splitlines())]


def fields(printed):
    return dict(line.split(" ", 1) for line in printed.splitlines())
