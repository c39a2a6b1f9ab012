"""What tells a voice from other sounds, measured every 16 ms in the telephone band, whatever the rate and the gain."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from sv.arrays import FloatArray
from sv.frontend.framing import blocks, frames_of, power_spectra, row_sums
from sv.frontend.runs import lasting, running

STEP_SECONDS = 0.016
_STEPS_PER_WINDOW = 4  # A window of 64 ms resolves the harmonics of the lowest voices.
_BINS = np.arange(5, 240)
_HERTZ = _BINS / (STEP_SECONDS * _STEPS_PER_WINDOW)  # From 78 to 3734 Hz.
_HARMONIC_BINS = int(np.searchsorted(_HERTZ, 2500))  # Above these, a moving pitch blurs its harmonics.
_BAND_EDGES = 200, 450, 750, 1100, 1550, 2100, 2700, 3400
_PITCHES = np.geomspace(420, 55, 160)
_ENVELOPE_HERTZ = 600  # The fine spectrum is what is left after subtracting an average over this width.
_SYLLABLE_STEPS = 37  # A syllable rises and falls within 0.6 s.
_REPEAT_STEPS = 64
_GROUP_STEPS = 16  # Smaller products are slower, and larger ones hold more pairs that are too far apart.
_BLOCK_STEPS, _CONTEXT_STEPS = 1024, 2 * _SYLLABLE_STEPS + 1


class Voicing(NamedTuple):
    """One value for each step.

    Attributes:
        power: The mean power, as a share of full scale.
        contrast: By how many dB, up to 40, the three liveliest of seven bands exceed what outlasts a syllable.
        periodicity: How deep the comb of harmonics is, apart from any hum: about 0.1 for noise, and at most 1.
        pitch: The spacing of that comb, in Hz.
        likeness: The highest cosine of the fine spectrum with another within a second. It is 1 for a tone.
    """

    power: FloatArray
    contrast: FloatArray
    periodicity: FloatArray
    pitch: FloatArray
    likeness: FloatArray


def step_size(rate: int) -> int:
    """The samples in one step."""
    return round(STEP_SECONDS * rate)


@cache
def _matrices() -> list[FloatArray]:
    """From bins to bands; from bins to the fine spectrum; and from that to the depth of each pitch's comb.

    The last, (pitches, 4, bins), has the cosines that measure each pitch's period, and 1/2, 1/3 and 2/3 of it.
    """
    bands = np.digitize(_HERTZ, _BAND_EDGES)[:, None] == np.arange(1, len(_BAND_EDGES))
    hertz = _HERTZ[:_HARMONIC_BINS]
    envelope = np.cos(np.pi * np.clip((hertz[:, None] - hertz) / _ENVELOPE_HERTZ, -0.5, 0.5)) ** 2
    fine = np.eye(len(hertz)) - envelope / envelope.sum(axis=0)
    combs = np.cos(2 * np.pi * hertz / _PITCHES[:, None, None] * np.array([1, 1 / 2, 1 / 3, 2 / 3])[:, None])
    return [np.ascontiguousarray(part, np.float32) for part in (bands, fine, fine @ combs[:, 0].T, combs)]


def _contrast(bands: FloatArray) -> FloatArray:
    above = 10 * np.log10(bands / np.maximum(lasting(bands, _SYLLABLE_STEPS), 1e-4 * bands))
    above.sort(axis=1)
    return np.asarray((above[:, -3] + above[:, -2] + above[:, -1]) / 3)


def _harmonics(magnitudes: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The periodicity and the pitch of each row."""
    *_, to_depths, combs = _matrices()
    rows = np.arange(len(magnitudes))
    # A hum has harmonics too. A maximum over three steps bridges the dips that noise makes in them.
    bridged = running(np.maximum, np.concatenate([magnitudes[:1], magnitudes, magnitudes[-1:]]), 3)
    passing = magnitudes - np.minimum(lasting(bridged, 2 * _SYLLABLE_STEPS), magnitudes)
    depths = passing @ to_depths
    best = depths.argmax(axis=1).clip(1, len(_PITCHES) - 2)
    before, peak, after = (depths[rows, best + side] for side in (-1, 0, 1))
    vertex = ((after - before) / np.maximum(2 * (2 * peak - before - after), 1e-20)).clip(-1, 1)
    # A pitch above our range shows as a comb of which only every second or third tooth is there.
    period, half, third, two_thirds = (combs[best] @ passing[:, :, None])[:, :, 0].T
    multiple = np.where(np.minimum(third, two_thirds) > 0.6 * period, 3, np.where(half > 0.6 * period, 2, 1))
    return peak / row_sums(magnitudes), multiple * _PITCHES[best] * (_PITCHES[1] / _PITCHES[0]) ** vertex


def _likeness(fine: FloatArray) -> FloatArray:
    """Each group of steps is multiplied with the steps that follow it. The diagonals of a product are its lags."""
    (count, bins), lags, groups = fine.shape, _REPEAT_STEPS - 1, -(-len(fine) // _GROUP_STEPS)
    total, width = groups * _GROUP_STEPS, _GROUP_STEPS + lags - 1
    units = np.zeros((total + _REPEAT_STEPS, bins), np.float32)
    np.multiply(fine, 1 / (np.sqrt(np.vecdot(fine, fine))[:, None] + 1e-20), out=units[:count])
    later = frames_of(units.ravel(), first=2 * bins, length=width * bins, shift=_GROUP_STEPS * bins, count=groups)
    products = units[:total].reshape(groups, -1, bins) @ later.reshape(groups, width, bins).mT
    group, row, column = products.strides
    diagonals = as_strided(products, (lags, groups, _GROUP_STEPS), (column, group, row + column))
    ahead = np.zeros((lags, _REPEAT_STEPS + total), np.float32)  # A row for each lag from 2 up, after some zeros.
    ahead[:, _REPEAT_STEPS:].reshape(diagonals.shape)[:] = diagonals
    # Moving each row on by its lag gives the cosines to the later step of each pair.
    behind = frames_of(ahead.ravel(), first=_REPEAT_STEPS - 2, length=count, shift=ahead.shape[1] - 1, count=lags)
    return np.asarray(np.maximum(ahead[:, _REPEAT_STEPS:][:, :count].max(axis=0), behind.max(axis=0, initial=0)))


@cache
def _window(size: int) -> FloatArray:
    window = np.hanning(size + 1)[:-1].astype(np.float32)  # This form keeps an offset out of the bins that we use.
    return np.asarray(window * np.sqrt(2 / size / (window @ window)) / 32768)


def _measure(frames: FloatArray) -> Voicing:
    to_bands, to_fine, *_ = _matrices()
    size = frames.shape[1]
    powers = power_spectra(frames, _window(size), size, bins=slice(_BINS[0], _BINS[-1] + 1))
    powers += np.float32(1e-18)
    magnitudes = np.sqrt(powers[:, :_HARMONIC_BINS])
    return Voicing(
        row_sums(powers), _contrast(powers @ to_bands), *_harmonics(magnitudes), _likeness(magnitudes @ to_fine)
    )


def measure_voicing(samples: FloatArray, rate: int) -> Voicing:
    """Measure samples on the 16-bit scale, at 8 kHz or more. Step n is centred on the n-th `step_size` samples."""
    step = step_size(rate)
    size, count = _STEPS_PER_WINDOW * step, -(-len(samples) // step)
    parts = []
    for run in blocks(count, _BLOCK_STEPS):
        first, last = max(0, run.start - _CONTEXT_STEPS), min(count, run.stop + _CONTEXT_STEPS)
        start = first * step + (step - size) // 2
        measured = _measure(frames_of(samples, first=start, length=size, shift=step, count=last - first))
        parts.append([values[run.start - first : run.stop - first] for values in measured])
    return Voicing(*map(np.concatenate, zip(*parts, strict=True)))
