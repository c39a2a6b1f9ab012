"""What comes before and after the FFT of each frame."""

import numpy as np

from sv.arrays import FloatArray
from sv.compiled import compiled, helper

f32 = np.float32  # A bare constant would widen a loop to float64, and halve its speed.


@helper
def _mean(frame: FloatArray) -> np.float32:
    total = f32(0)
    for n in range(len(frame)):
        total += frame[n]
    return total / f32(len(frame))


@compiled
def add_squares(signal: FloatArray, shift: int, length: int, centred: bool, energies: FloatArray) -> None:
    for row in range(len(energies)):
        frame = signal[row * shift :][:length]
        mean, energy = _mean(frame) if centred else f32(0), f32(0)
        for n in range(length):
            energy += (frame[n] - mean) ** 2
        energies[row] = energy


@compiled
def cut(
    signal: FloatArray,
    shift: int,
    window: FloatArray,
    centred: bool,
    emphasis: float,
    padded: FloatArray,
) -> None:
    """Fill the start of each row with a windowed frame."""
    length, share = len(window), f32(emphasis)
    for row in range(len(padded)):
        frame, out = signal[row * shift :], padded[row]
        mean = _mean(frame[:length]) if centred else f32(0)
        if share:
            offset = (f32(1) - share) * mean
            out[0] = ((f32(1) - share) * frame[0] - offset) * window[0]
            for n in range(length - 1):
                out[n + 1] = (frame[n + 1] - share * frame[n] - offset) * window[n + 1]
        else:
            for n in range(length):
                out[n] = (frame[n] - mean) * window[n]


@compiled
def square(parts: FloatArray, powers: FloatArray) -> None:
    """From real and imaginary parts in turn to squared magnitudes. Both are flat."""
    for n in range(len(powers)):
        powers[n] = parts[2 * n] ** 2 + parts[2 * n + 1] ** 2
