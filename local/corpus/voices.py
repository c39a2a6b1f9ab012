"""Seeded synthetic speech: pulses and noise through the formants of a shared set of phones, with pauses.

A speaker and a session each move the formants along their own few directions, so that speakers can be told apart
and NAP has something to remove. A session also has its own channel. The audio says nothing about real accuracy.
"""

import zlib

import numpy as np

from sv.arrays import FloatArray, IntArray

_PHONES, _VOICED = 20, 16  # The phones from _VOICED on are fricatives.
_FRAME_SECONDS = 0.016
_LEVEL = 2000.0
_SYLLABLE_HERTZ = 3.5  # Speech rises and falls at about this rate, which is how it is found in noise.


def _generator(*names: object) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(str(name).encode()) for name in names])


_FORMANTS = _generator("phones").uniform([280, 950, 2200, 3100], [800, 2000, 2800, 3500], (_PHONES, 4))
_BANDWIDTHS = np.array([90.0, 120.0, 170.0, 220.0])
_SPEAKER_AXES = _generator("speaker axes").normal(0, 0.014, (_PHONES, 4, 12))
_SESSION_AXES = _generator("session axes").normal(0, 0.014, (_PHONES, 4, 3))


def _phone_sequence(random: np.random.Generator, frames: int) -> IntArray:
    """The phone of each frame, in phrases between pauses. A pause is `_PHONES`."""
    phones = random.integers(_PHONES, size=frames // 4 + 1)
    lengths = random.integers(4, 9, size=len(phones))
    pauses = np.arange(len(phones)) % random.integers(10, 15) == 0
    return np.repeat(np.where(pauses, _PHONES, phones), np.where(pauses, 2 * lengths, lengths))[:frames]


def _envelopes(formants: FloatArray, hertz: FloatArray) -> FloatArray:
    """The amplitude spectrum of each phone and of the pause, (phones + 1, bins)."""
    peaks = 1 / (1 + ((hertz - formants[..., None]) / _BANDWIDTHS[:, None]) ** 2)
    heights = np.where(np.arange(_PHONES)[:, None] < _VOICED, [1, 0.6, 0.3, 0.2], [0.05, 0.15, 0.3, 0.3])
    return np.vstack([(heights[..., None] * peaks).sum(axis=1), np.zeros_like(hertz)])


def _filter(source: FloatArray, gains: FloatArray) -> FloatArray:
    """Overlap-add filtering of (frames + 1, hop) samples by (frames, hop + 1) gains."""
    hop = source.shape[1]
    window = np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop))
    frames = np.fft.irfft(np.fft.rfft(np.hstack([source[:-1], source[1:]]) * window) * gains) * window
    return np.ravel(frames[1:, :hop] + frames[:-1, hop:])


def speak(
    speaker: object, gender: str, session: object, seconds: float, *, take: object = 0, rate: int = 8000
) -> FloatArray:
    """One utterance, as whole-valued float32 samples on the int16 scale. The same arguments give the same audio.

    Args:
        speaker: Any name. With `gender` (m or f), it decides the voice.
        session: Any name. With the speaker, it decides the channel and how the voice is on that day.
        take: Any name, for other words in the same session.
    """
    voice, day, words = _generator(speaker), _generator(speaker, session, "day"), _generator(speaker, session, take, "")
    hop = round(_FRAME_SECONDS * rate)
    frames = round(seconds * rate) // hop + 2
    hertz = np.linspace(0, rate / 2, hop + 1)

    shift = _SPEAKER_AXES @ voice.normal(size=12) + _SESSION_AXES @ day.normal(size=3)
    tract = {"m": 0.95, "f": 1.07}[gender] * np.exp(voice.normal(0, 0.02) + shift)
    ripples = np.cos(np.pi * np.arange(1, 5)[:, None] * hertz / 4000)
    colour = np.exp((voice.normal(0, 0.1, 4) + day.normal(0, 0.1, 4)) @ ripples)
    phones = _phone_sequence(words, frames + 2)
    gains = (_envelopes(_FORMANTS * tract, hertz) * colour)[phones]
    gains = (gains[:-2] + 2 * gains[1:-1] + gains[2:]) / 4
    cycles = _SYLLABLE_HERTZ * _FRAME_SECONDS * np.arange(frames) + _generator(speaker, session, take, "beat").random()
    gains *= ((1 + 0.4 * np.sin(2 * np.pi * cycles)) ** 2 / 1.2)[:, None]

    pitch = {"m": 115, "f": 205}[gender] * np.exp(voice.normal(0, 0.1) + day.normal(0, 0.03))
    melody = 1 + 0.12 * np.sin(np.cumsum(words.uniform(0, 0.25, frames + 1)) + words.uniform(0, 2 * np.pi))
    pulses = np.diff(np.floor(np.cumsum(np.repeat(pitch * melody / rate, hop))), prepend=0) * np.sqrt(rate / pitch)
    breath = words.standard_normal((frames + 1, hop))
    source = np.where(phones[:-1, None] < _VOICED, pulses.reshape(-1, hop) + 0.2 * breath, breath)

    speech = _filter(source, gains)[: round(seconds * rate)]
    hiss = 10 ** (-day.uniform(32, 42) / 20) * words.standard_normal(len(speech))
    samples = _LEVEL * np.exp(day.normal(0, 0.2)) * (3 * speech + hiss)
    return np.asarray(np.clip(np.rint(samples), -32768, 32767), np.float32)
