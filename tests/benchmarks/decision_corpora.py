"""Corpora for decisions.py: dev-clean and speechocean762, as they are and through simulated channels."""

import io
from collections import defaultdict
from contextlib import suppress
from functools import cache, partial

import numpy as np
import soundfile
from scipy.signal import fftconvolve

from sv.errors import UnusableError
from sv.frontend.noise import Noise, add_noise
from sv.frontend.resample import resample
from sv.io.audio import read_audio
from sv.io.lists.datadir import DataDir
from sv.recording import Recording

RATE = 8000


def load(file):
    return resample(*read_audio(file), RATE)


def dev_clean(folder):
    """Each speaker's gender, enrolment and tests. As in the recipe, the first of several chapters enrols."""
    rows = [line.split("|") for line in (folder / "SPEAKERS.TXT").read_text().splitlines() if line[0] != ";"]
    genders, speakers = {row[0].strip(): row[1].strip().lower() for row in rows}, {}
    for speaker in sorted(folder.glob("dev-clean/*/")):
        chapters = sorted(speaker.glob("*/"), key=lambda chapter: int(chapter.name))
        chapters = [[load(file) for file in sorted(chapter.glob("*.flac"))] for chapter in chapters]
        enrolment = chapters.pop(0) if len(chapters) > 1 else []
        speakers[speaker.name] = genders[speaker.name], enrolment, [test for tests in chapters for test in tests]
    return speakers


def speechocean(*folders):
    """The same, from data directories. A speaker's first five utterances enrol."""
    genders, utterances = {}, defaultdict(list)
    for folder in folders:
        data = DataDir.read(folder)
        genders |= data.genders
        for utt, speaker in data.utt2spk.items():
            with suppress(UnusableError):
                utterances[speaker].append(load(folder / data.tables["wav.scp"][utt]))
    return {name: (genders[name], audio[:5], audio[5:]) for name, audio in utterances.items()}


def convolved(response, samples):
    changed = fftconvolve(samples, response)[: len(samples)]
    return np.float32(changed * samples.std() / changed.std())


def gsm(samples):
    coded = io.BytesIO()
    soundfile.write(coded, np.clip(samples / 32768, -1, 1), RATE, "GSM610", format="WAV")
    coded.seek(0)
    return 32768 * soundfile.read(coded, len(samples), dtype="float32")[0]


def noisy(noise, samples):
    return add_noise(samples, [noise], 10, str(len(samples)))


def middle(samples):
    """Two seconds."""
    return samples[max(0, len(samples) // 2 - RATE) :][: 2 * RATE]


def joined(recordings):
    """Every five recordings become one."""
    return [np.concatenate(recordings[start : start + 5]) for start in range(0, len(recordings), 5)]


def through(change, speakers):
    """Change enrolments and tests alike."""
    return {name: (gender, [*map(change, a)], [*map(change, b)]) for name, (gender, a, b) in speakers.items()}


def corpora(data):
    """A function for each corpus that gives its speakers."""
    home = cache(partial(dev_clean, data / "LibriSpeech"))
    away = cache(partial(speechocean, data / "speechocean762/enroll", data / "speechocean762/test"))
    microphone = partial(convolved, load(data / "channels/mics/IR_Astatic77.flac"))
    room, other_room = (partial(convolved, load(data / f"channels/rooms/AK-SROOMS_{n}.flac")) for n in ("006", "001"))
    crowd = partial(noisy, Noise(load(data / "noise/crowd.flac")))
    return {
        "dev-clean": home,
        "speechocean": away,
        "speechocean, other speakers": lambda: speechocean(data / "speechocean762/train"),
        "speechocean, one long enrolment": lambda: {n: (g, joined(a), b) for n, (g, a, b) in away().items()},
        "speechocean, long tests": lambda: {n: (g, a, joined(b)) for n, (g, a, b) in away().items()},
        "dev-clean, one room": lambda: through(room, home()),
        "dev-clean, one microphone": lambda: through(microphone, home()),
        "dev-clean, crowd at 10 dB": lambda: through(crowd, home()),
        "speechocean, GSM": lambda: through(gsm, away()),
        "speechocean, 2 s": lambda: through(middle, away()),
        "speechocean, one room": lambda: through(other_room, away()),
    }


def heard(system, recordings, min_speech):
    """The recordings that the tools would not refuse."""
    for samples in recordings:
        with suppress(UnusableError):
            yield system.hear(Recording(samples, RATE), min_speech)
