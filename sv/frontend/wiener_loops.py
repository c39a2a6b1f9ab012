"""The recursions of the ETSI ES 202 050 Wiener filter. The constants are the standard's, and `t` counts from 1."""

import math

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.jit import inlined, jit

f32 = np.float32  # A bare constant would widen a loop to float64, and halve its speed.
_NOISE_FLOOR = f32(math.exp(-10))
_POWER, _MEAN_POWER, _NOISE, _SPEECH = range(4)  # Rows of a stage's state. The last two are magnitudes.


def new_state(bins: int) -> FloatArray:
    state = np.zeros((4, bins), np.float32)
    state[_NOISE] = _NOISE_FLOOR
    return state


@jit
def find_noise(energies: FloatArray, is_noise: BoolArray) -> None:
    """VADNest: which blocks, given their sums of squares, update the first stage's noise estimate."""
    mean, run, hangover = 0.0, 0, 0
    for t in range(1, len(energies) + 1):
        level = 0.5 + 16 * math.log2(1 + energies[t - 1] / 64)
        if t < 10 or level - mean < 20:
            weight = 1 / t if t < 10 else 0.03 if level < mean else 0.01
            mean = max(80.0, mean + weight * (level - mean))
        if t > 4 and level - mean > 15:
            is_noise[t - 1] = False
            run += 1
        else:
            if run > 4:
                hangover = 15
            is_noise[t - 1] = hangover == 0
            run, hangover = 0, max(0, hangover - 1)


@inlined
def _update_power(spectrum: FloatArray, state: FloatArray) -> None:
    """Halve the resolution of the power spectrum, and average it with the previous block's."""
    last = state.shape[1] - 1
    for b in range(last):
        power = f32(0.5) * (spectrum[2 * b] + spectrum[2 * b + 1])
        state[_MEAN_POWER, b], state[_POWER, b] = f32(0.5) * (state[_POWER, b] + power), power
    power = spectrum[2 * last]
    state[_MEAN_POWER, last], state[_POWER, last] = f32(0.5) * (state[_POWER, last] + power), power


@inlined
def _design(state: FloatArray, gains: FloatArray) -> None:
    """The decision-directed Wiener gain of each bin."""
    for b in range(len(gains)):
        magnitude, noise = np.sqrt(state[_MEAN_POWER, b]), state[_NOISE, b]
        prior = f32(0.98) * state[_SPEECH, b] + f32(0.02) * max(magnitude - noise, f32(0))
        refined = max(prior / (prior + noise) * magnitude, f32(0.079432823) * noise)
        gains[b] = refined / (refined + noise)
        state[_SPEECH, b] = gains[b] * np.sqrt(state[_POWER, b])


@inlined
def _total(values: FloatArray) -> float:
    total = f32(0)
    for index in range(len(values)):
        total += values[index]
    return float(total)


@jit
def first_gains(
    spectra: FloatArray, done: int, state: FloatArray, is_noise: BoolArray, speech_sums: FloatArray, gains: FloatArray
) -> None:
    """Stage 1's gains, (blocks, bins), for the blocks after the first `done`. Fills in their `speech_sums`."""
    for row in range(len(spectra)):
        t = done + row + 1
        _update_power(spectra[row], state)
        if is_noise[t - 1]:
            weight = f32(1 / min(t, 100))
            for b in range(state.shape[1]):
                noise = (f32(1) - weight) * state[_NOISE, b] + weight * np.sqrt(state[_MEAN_POWER, b])
                state[_NOISE, b] = max(noise, _NOISE_FLOOR)
        _design(state, gains[row])
        speech_sums[t - 1] = _total(state[_SPEECH])


@inlined
def _factorisation(t: int, noise_sum: float, speech_sums: FloatArray, tracker: FloatArray) -> float:
    """How much of stage 2's attenuation to apply. `tracker` holds the lowest recent SNR and the previous answer."""
    ratio = speech_sums[t - 1] / np.float64(noise_sum) ** 3 * speech_sums[t] * speech_sums[t + 1]
    snr = 20 / 3 * math.log10(max(ratio, 1e-5))
    if t < 10 or snr - tracker[0] < 10:
        tracker[0] += (1 / t if t < 10 else 0.05 if snr < tracker[0] else 0.01) * (snr - tracker[0])
    if speech_sums[t + 1] > 100:
        tracker[1] = min(tracker[1] + 0.15, 0.8) if snr < tracker[0] + 3.5 else max(tracker[1] - 0.3, 0.1)
    return float(tracker[1])


@jit
def second_gains(
    spectra: FloatArray, done: int, state: FloatArray, tracker: FloatArray, speech_sums: FloatArray, gains: FloatArray
) -> None:
    """Stage 2's gains, (blocks, bins). Factorisation commutes with mel smoothing, so it is applied to the bins."""
    for row in range(len(spectra)):
        t = done + row + 1
        _update_power(spectra[row], state)
        for b in range(state.shape[1]):
            power, noise = state[_MEAN_POWER, b], state[_NOISE, b] ** 2
            if t < 11:
                noise = (f32(t - 1) * noise + power) / f32(t)
            else:
                noise *= f32(0.9) + f32(0.1) * power / (power + noise) * (f32(1) + noise / (noise + f32(0.1) * power))
            state[_NOISE, b] = max(np.sqrt(noise), _NOISE_FLOOR)
        _design(state, gains[row])
        share = f32(_factorisation(t, _total(state[_NOISE]), speech_sums, tracker))
        for b in range(state.shape[1]):
            gains[row, b] = f32(1) - share + share * gains[row, b]


@jit
def convolve(signal: FloatArray, taps: FloatArray, start: int, step: int, out: FloatArray) -> None:
    """Filter consecutive blocks of `step` samples, each with its own symmetric taps 0..8, (blocks, 9)."""
    for row in range(len(taps)):
        source, target = signal[start + row * step - 8 :], out[start + row * step :]
        for n in range(step):
            total = taps[row, 0] * source[n + 8]
            for lag in range(1, 9):
                total += taps[row, lag] * (source[n + 8 - lag] + source[n + 8 + lag])
            target[n] = total


@jit
def remove_offset(signal: FloatArray) -> None:
    """The closing notch at 0 Hz, in place."""
    total = 0.0  # 1024 times the offset, so that each step waits for only one operation.
    for n in range(len(signal)):
        sample = signal[n]
        signal[n] = sample - total / 1024
        total = (1 - 1 / 1024) * total + sample
