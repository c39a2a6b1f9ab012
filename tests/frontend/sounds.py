"""Seeded sounds without speech, at 8 kHz on the 16-bit scale."""

import numpy as np

from tests.frontend.signals import RATE, tone, white


def cadence(frequencies, on, off, seconds=3):
    """A call-progress tone or a dialled digit."""
    gate = np.arange(seconds * RATE) / RATE % (on + off) < on
    return np.rint(gate * sum(tone(seconds, 3000, hertz) for hertz in frequencies))


def tune(seed, seconds=3):
    """A melody of random tempo, register and timbre. By the seed, it is plain, plucked, in chords or with vibrato."""
    random, style = np.random.default_rng(seed), seed % 4
    beat, lowest, rest = random.choice([0.08, 0.12, 0.2, 0.4]), random.choice([110, 196, 330]), random.choice([0, 0.1])
    timbre, notes = random.uniform(0.2, 1, 10) / np.arange(1, 11), []
    while sum(map(len, notes)) < seconds * RATE:
        time = np.arange(int(beat * random.choice([1, 1, 2]) * RATE)) / RATE
        root = lowest * 2 ** (random.choice([0, 2, 4, 5, 7, 9, 11]) / 12)
        cycles = time + (style == 3) * 3e-4 * np.sin(2 * np.pi * 5.5 * time)
        note = sum(
            height * np.exp(-(style == 1) * (3 + 2 * n) * time) * np.sin(2 * np.pi * n * hertz * cycles)
            for hertz in root * np.array([1, 1.26, 1.5] if style == 2 else [1])
            for n, height in enumerate(timbre, 1)
            if n * hertz < 3900
        )
        notes += [note * np.minimum(1, np.minimum(time, time[-1] - time) / 0.005), np.zeros(int(rest * RATE))]
    melody = np.concatenate(notes)[: seconds * RATE]
    return np.rint(3000 * melody / melody.std())


def bang(seconds=0.5):
    """Noise that starts at full scale and dies away."""
    return np.rint(white(seconds, 25000) * np.exp(-np.arange(round(seconds * RATE)) / 1500)).clip(-32767, 32767)


def machine_sounds(tunes):
    """Beeps, telephone signals, buzzers and so many tunes, by name."""
    return {
        "beep": np.pad(np.rint(tone(0.5, 3000)), 2000),
        "low beep": np.pad(np.rint(tone(0.5, 3000, 220)), 2000),
        "dial tone": cadence([350, 440], 3, 0),
        "ringback": cadence([440, 480], 2, 4, 8),
        "British ringback": cadence([400, 450], 0.4, 0.2),
        "busy": cadence([480, 620], 0.25, 0.25),
        "DTMF": cadence([770, 1336], 0.1, 0.1),
        "fast DTMF": cadence([697, 1209], 0.05, 0.05),
        "buzzer": cadence(range(150, 1000, 150), 0.2, 0.2),
    } | {f"tune {seed}": tune(seed) for seed in range(tunes)}
