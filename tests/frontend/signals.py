"""Synthetic signals at 8 kHz, on the 16-bit scale, and tables of them."""

from pathlib import Path

import numpy as np
import soundfile

from sv.io.audio.wav_table import WavSettings, read_wavs
from sv.progress import Skips, SkipSettings

RATE = 8000


def white(seconds, rms, seed=0):
    return np.random.default_rng(seed).normal(0, rms, round(seconds * RATE)).astype(np.float32)


def tone(seconds, amplitude, hertz=1000, rate=RATE):
    return (amplitude * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def is_syllable(seconds):
    """True for 0.3 s out of every 0.6 s, after a first pause."""
    return seconds % 0.6 >= 0.3


def syllables(seconds=3.0, seed=0, rate=RATE):
    """Bursts of a voice with a gliding pitch and timbre and an RMS near 2500, over faint noise, in whole numbers."""
    random = np.random.default_rng(seed)
    time = np.arange(round(seconds * rate)) / rate
    phase = 2 * np.pi * (random.uniform(100, 160) * time + 2 * np.sin(7 * time))
    wander = {n: 1 + 0.7 * np.sin(random.uniform(15, 40) * time + n) for n in range(1, 20)}
    voice = sum(2500 / n * wander[n] * np.sin(n * phase) for n in wander)
    return np.round(voice * is_syllable(time) + random.normal(0, 10, len(time))).astype(np.int16).astype(np.float32)


def decibels(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=np.float64)))


def write_wavs(scp, recordings):
    """Write `key: samples` or `key: (samples, rate)` as WAV files beside an scp file, and return its rspecifier."""
    scp = Path(scp)
    scp.parent.mkdir(parents=True, exist_ok=True)
    lines = []
    for key, recording in recordings.items():
        samples, rate = recording if isinstance(recording, tuple) else (recording, RATE)
        path = scp.with_name(f"{key}.wav").absolute()
        soundfile.write(path, np.round(samples).astype(np.int16), rate)
        lines.append(f"{key} {path}\n")
    scp.write_text("".join(lines))
    return f"scp:{scp}"


def real_speech(speech_data, count):
    """Utterances of different LibriSpeech speakers."""
    speakers = sorted((speech_data / "LibriSpeech/dev-clean").iterdir())[:count]
    paths = [min(speaker.glob("*/*.flac")) for speaker in speakers]
    return {path.stem: soundfile.read(path, dtype="int16")[0].astype(np.float32) for path in paths}


def read_wav_table(rspecifier):
    return {key: (samples, rate) for key, samples, rate in read_wavs(rspecifier, WavSettings(), Skips(SkipSettings()))}
