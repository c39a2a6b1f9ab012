"""The speech of decisions.py. A set is a list of `Person`, whose recordings are functions that load them."""

import re
import subprocess
from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.signal import fftconvolve

from sv.frontend.noise import Noise, add_noise
from sv.frontend.resample import resample
from sv.io.audio import read_audio
from sv.io.lists.datadir import DataDir

RATE, SENTENCES = 8000, 3
GATE = "afftdn=nr=30:nf=-30,agate=threshold=0.04:ratio=9000:range=0:release=40"


class Person(NamedTuple):
    name: str
    gender: str
    enrolment: list
    tests: list


def person(name, gender, enrolment, tests):
    return Person(name, gender, *([partial(read_audio, file) for file in files] for files in (enrolment, tests)))


def spread(items, count):
    return items[:: max(1, len(items) // count)][:count]


def dev_clean(data, sentences=SENTENCES, tests=6):
    """As in the recipe, the first of several chapters enrols, and a speaker with one chapter is only a stranger."""
    rows = [line.split("|") for line in (data / "LibriSpeech/SPEAKERS.TXT").read_text().splitlines() if line[0] != ";"]
    genders, people = {row[0].strip(): row[1].strip().lower() for row in rows}, []
    for speaker in sorted(data.glob("LibriSpeech/dev-clean/*/")):
        chapters = [sorted(each.glob("*.flac")) for each in sorted(speaker.glob("*/"), key=lambda c: int(c.name))]
        enrolment = chapters.pop(0)[:sentences] if len(chapters) > 1 else []
        others = spread([file for files in chapters for file in files], tests)
        people.append(person(speaker.name, genders[speaker.name], enrolment, others))
    return people


def speechocean(data):
    genders, files = {}, defaultdict(list)
    for folder in data / "speechocean762/enroll", data / "speechocean762/test":
        lists = DataDir.read(folder)
        genders |= lists.genders
        for utt, speaker in lists.utt2spk.items():
            files[speaker, folder.name].append(folder / lists.tables["wav.scp"][utt])
    return [person(s, g, files[s, "enroll"][:SENTENCES], spread(files[s, "test"], 3)) for s, g in genders.items()]


def an4(data):
    people = []
    for speaker in sorted(data.glob("an4/wav/*/*/"))[::2]:
        files = list(np.random.default_rng(0).permutation(sorted(speaker.iterdir())))
        people.append(person(speaker.name, speaker.name[0], files[:SENTENCES], files[SENTENCES:][:5]))
    return people


def arabic(data):
    files = {speaker.name: sorted(speaker.iterdir()) for speaker in sorted(data.glob("arabic/*/"))}
    return [person(name, "", own[:SENTENCES], own[SENTENCES:]) for name, own in files.items()]


def one_phrase(data):
    """Each person spells the same city once. That recording both enrols them and tests the others."""
    utts = re.findall(r"> P I T T S B U R G H </s> \((.*)\)", (data / "an4/etc/an4_train.transcription").read_text())
    files = [next(data.glob(f"an4/wav/*/*/{utt}.*")) for utt in utts]
    return [person(file.parent.name, file.parent.name[0], [file], [file]) for file in files]


def narrow(samples, rate):
    return resample(samples, rate, RATE)


def in_room(data, samples):
    changed = fftconvolve(samples, narrow(*read_audio(data / "channels/rooms/AK-SROOMS_006.flac")))[: len(samples)]
    return np.float32(changed * samples.std() / changed.std())


def gated(data, samples):
    """A hum at 10 dB, and then ffmpeg's noise suppression and gate."""
    noisy = add_noise(samples, [Noise(narrow(*read_audio(data / "noise/hum.flac")))], 10, str(len(samples)))
    raw = f"-f f32le -ar {RATE} -ac 1"
    command = f"ffmpeg -v error {raw} -i - -af {GATE} {raw} -".split()
    done = subprocess.run(
        command, input=np.float32(0.05 * noisy / noisy.std()).tobytes(), capture_output=True, check=True
    )
    return 32768 * np.frombuffer(done.stdout, np.float32)


def greeted(data, samples):
    """Three seconds of a background speaker, and then at most six of the recording."""
    greeting = narrow(*read_audio(min(data.glob("LibriSpeech/dev-other/*/*/*.flac"))))[RATE // 2 :][: 3 * RATE]
    return np.r_[greeting * samples.std() / greeting.std(), samples[: 6 * RATE]]


def through(change, people, enrolment=True):
    """Change the tests, and by default the enrolments too."""

    def changed(loaders):
        return [lambda load=load: (change(narrow(*load())), RATE) for load in loaders]

    return [
        p._replace(enrolment=changed(p.enrolment) if enrolment else p.enrolment, tests=changed(p.tests)) for p in people
    ]


def sets(data):
    clean, ocean = dev_clean(data), speechocean(data)
    few = [each._replace(tests=each.tests[:2]) for each in clean if each.enrolment][::2]
    return {
        "dev-clean": clean,
        "dev-clean in a room": through(partial(in_room, data), clean),
        "speechocean": ocean,
        "AN4": an4(data),
        "Arabic commands": arabic(data),
        "One phrase": one_phrase(data),
        "A noise gate": through(partial(gated, data), few),
        "A greeting": through(partial(greeted, data), few),
        "dev-clean, whole chapters": dev_clean(data, sentences=None, tests=1000),
    }
