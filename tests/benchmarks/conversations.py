"""Simulated calls and meetings, made from recordings of single speakers, with their true turns."""

from typing import NamedTuple

import numpy as np
from scipy.signal import fftconvolve

from sv.frontend.resample import resample
from sv.frontend.runs import long_runs, widened
from sv.io.audio import read_audio
from sv.io.lists.datadir import DataDir
from sv.io.lists.rttm import Turn
from sv.recording import Recording

CALLS, MEETINGS = 12, 8
_INTERRUPTIONS = 0.2  # The share of turns that begin before the last has ended.


class Speaker(NamedTuple):
    """The files are of one session."""

    name: str
    gender: str
    files: list

    def recording(self):
        pieces, rates = zip(*map(read_audio, self.files), strict=True)
        return Recording(np.concatenate(pieces), rates[0], self.name)


def librispeech(data):
    """Each speaker of dev-clean, in their first chapter."""
    lines = (data / "LibriSpeech/SPEAKERS.TXT").read_text().splitlines()
    genders = {cells[0]: cells[1].lower() for line in lines if len(cells := line.replace(" ", "").split("|")) > 1}
    folders = sorted(data.glob("LibriSpeech/dev-clean/*/"))
    return [Speaker(each.name, genders[each.name], sorted(min(each.glob("*/")).glob("*.flac"))) for each in folders]


def speechocean(data):
    folder = data / "speechocean762/test"
    tables, files = DataDir.read(folder), {}
    for utt, speaker in tables.utt2spk.items():
        files.setdefault(speaker, []).append(folder / tables.tables["wav.scp"][utt])
    return [Speaker(name, tables.genders[name], own) for name, own in files.items()]


def without_pauses(samples, rate):
    """At unit power, less every stretch of 0.3 s or more that is quiet."""
    frames = samples[: len(samples) - len(samples) % (rate // 50)].reshape(-1, rate // 50)
    power = frames.var(axis=1)
    is_quiet = power < max(np.quantile(power, 0.9) / 200, 5 * np.quantile(power, 0.05))
    speech = frames[widened(~long_runs(is_quiet, 15), 2)].ravel()
    return speech / speech.std()


def converse(name, voices, mean_turns, rate, random):
    """The samples and turns of a talk that ends when someone has nothing left to say.

    Args:
        voices: Each speaker's samples.
        mean_turns: The mean length of each one's turns, in seconds.
    """
    left, free_from, placed, speaker = dict(voices), dict.fromkeys(voices, rate), [], None
    while True:
        speaker = str(random.choice([other for other in voices if other != speaker]))
        length = int(rate * (0.4 + random.gamma(1.5, (mean_turns[speaker] - 0.4) / 1.5)))
        if length > len(left[speaker]):
            break
        wait = random.uniform(-1, -0.1) if random.random() < _INTERRUPTIONS else random.gamma(1.2, 0.4)
        start = max(max(free_from.values()) + int(wait * rate), free_from[speaker])
        placed.append((speaker, start, left[speaker][:length]))
        left[speaker], free_from[speaker] = left[speaker][length:], start + length
    samples = np.zeros(max(free_from.values()) + rate)
    for _, start, words in placed:
        edge = rate // 50
        fade = np.interp(np.arange(len(words)), [0, edge, len(words) - edge, len(words)], [0, 1, 1, 0])
        samples[start : start + len(words)] += fade * words
    return samples, [Turn(name, who, start / rate, (start + len(words)) / rate) for who, start, words in placed]


def _simulated(name, people, mean_turns, response, noise, snr, random):
    """Everyone passes through one channel, so that it cannot tell them apart."""
    rate, voices = read_audio(people[0].files[0])[1], {}
    for person in people:
        speech = np.concatenate([without_pauses(*read_audio(file)) for file in person.files])
        voices[person.name] = speech * 10 ** random.uniform(-0.2, 0.2)
    samples, turns = converse(name, voices, dict(zip(voices, mean_turns, strict=True)), rate, random)
    response, noise = (resample(*read_audio(file), rate) for file in (response, noise))
    delay = np.abs(response).argmax()
    samples = fftconvolve(samples, response)[delay : delay + len(samples)]
    samples = samples / samples.std() + 10 ** (-snr / 20) * np.resize(noise, len(samples)) / noise.std()
    return Recording(np.float32(np.round(20000 * samples / np.abs(samples).max())), rate, name), turns


def calls(speakers, data):
    """Two people of one gender, through a microphone's response. The second may say a quarter as much as the first."""
    responses = sorted(data.glob("channels/mics/*.flac"))
    for number in range(CALLS):
        random, alike = np.random.default_rng([1, number]), [s for s in speakers if s.gender == "mf"[number % 2]]
        people = [alike[index] for index in random.permutation(len(alike))[:2]]
        turns, response = (3.6, 3.6 / 2 ** (number % 3)), random.choice(responses)
        yield _simulated(f"call{number}", people, turns, response, data / "noise/hum.flac", 30, random)


def meetings(speakers, data):
    """Three to six people in a room, with a hum."""
    responses = sorted(data.glob("channels/rooms/*.flac"))
    for number in range(MEETINGS):
        random = np.random.default_rng([2, number])
        people = [speakers[index] for index in random.permutation(len(speakers))[: 3 + number % 4]]
        turns, response = random.uniform(1.8, 4.2, len(people)), random.choice(responses)
        yield _simulated(f"meeting{number}", people, turns, response, data / "noise/hum.flac", 20, random)
