"""The recursions of minimum-statistics spectral subtraction, for frames 8 ms apart.

Spectra are (frames, 2 x bins): real and imaginary parts in turn.
"""

import math

import numpy as np

from sv.arrays import FloatArray
from sv.frontend.compiled import compiled

f32 = np.float32  # A bare constant would widen a loop to float64, and halve its speed.
_WINDOWS, _WINDOW_FRAMES, _START_FRAMES = 4, 47, 8
MEMORY_FRAMES = _WINDOWS * _WINDOW_FRAMES  # The minimum looks back 1.5 s.
_SLOW_STEP, _FAST_STEP, _FACTOR_STEP = (f32(1 - math.exp(-0.008 / seconds)) for seconds in (0.1, 0.04, 0.08))
_BIAS, _GAIN_FLOOR = f32(1.5), f32(0.02)
_TINY = f32(1e-10)  # Added to every power, so that digital silence divides nothing by zero.
# Rows of the state: two smoothed powers, the oversubtraction factor, the overall minimum, then that of each window.
_SLOW, _FAST, _FACTOR, _MINIMUM, _NEWEST = range(5)


def new_state(opening: FloatArray) -> FloatArray:
    """Start from the noise found in the opening spectra, which it overwrites: a recording may begin in speech."""
    power = np.square(np.abs(opening[:_START_FRAMES].view(np.complex64))).mean(axis=0)
    state = np.tile(power + _TINY, (_NEWEST + _WINDOWS, 1))
    state[_FACTOR] = 1
    rehearsal = state.copy()
    subtract(opening, 0, np.zeros_like(power), rehearsal)
    state[_MINIMUM:] = rehearsal[_MINIMUM]
    return state


@compiled
def subtract(spectra: FloatArray, done: int, strength: FloatArray, state: FloatArray) -> None:
    """Attenuate, in place, the frames after the first `done`. `strength` scales each bin's oversubtraction."""
    for row in range(len(spectra)):
        if (done + row) % _WINDOW_FRAMES == 0:
            for b in range(len(strength)):
                minimum = state[_NEWEST, b]
                for window in range(_NEWEST + _WINDOWS - 1, _NEWEST, -1):
                    state[window, b] = state[window - 1, b]
                    minimum = min(minimum, state[window, b])
                state[_MINIMUM, b], state[_NEWEST, b] = minimum, np.inf
        for b in range(len(strength)):
            power = spectra[row, 2 * b] ** 2 + spectra[row, 2 * b + 1] ** 2 + _TINY
            slow = state[_SLOW, b] + _SLOW_STEP * (power - state[_SLOW, b])
            fast = state[_FAST, b] + _FAST_STEP * (power - state[_FAST, b])
            minimum = min(state[_MINIMUM, b], slow)
            noise = _BIAS * minimum
            factor = state[_FACTOR, b]
            factor += _FACTOR_STEP * (f32(1) + strength[b] * noise / (noise + slow) - factor)
            gain = max(_GAIN_FLOOR * np.sqrt(noise / power), f32(1) - np.sqrt(factor * noise / fast))
            state[_SLOW, b], state[_FAST, b], state[_FACTOR, b] = slow, fast, factor
            state[_MINIMUM, b], state[_NEWEST, b] = minimum, min(state[_NEWEST, b], slow)
            spectra[row, 2 * b] *= gain
            spectra[row, 2 * b + 1] *= gain
