"""The recursions of minimum-statistics spectral subtraction."""

import numpy as np

from sv.arrays import FloatArray
from sv.jit import jit

f32 = np.float32  # A bare constant would widen a loop to float64, and halve its speed.
WINDOWS = 4  # The minimum is kept for so many windows of frames, and the oldest is dropped as a new one starts.
_BIAS, _GAIN_FLOOR = f32(1.5), f32(0.02)
_TINY = f32(1e-10)  # Added to every power, so that digital silence divides nothing by zero.
# Rows of the state: two smoothed powers, the oversubtraction factor, the overall minimum, then that of each window.
_SLOW, _FAST, _FACTOR, MINIMUM, _NEWEST = range(5)


def new_state(power: FloatArray, minimum: FloatArray) -> FloatArray:
    return np.array([power, power, np.ones_like(power), *[minimum] * (1 + WINDOWS)]) + _TINY


@jit
def subtract(
    spectra: FloatArray,
    done: int,
    span: int,
    steps: FloatArray,
    strength: FloatArray,
    state: FloatArray,
    powers: FloatArray,
) -> None:
    """Fill in the power left in each of the frames that follow the first `done`.

    Args:
        spectra: Power spectra, (frames, bins).
        span: Frames in one window of the minimum.
        steps: How far the slow power, the fast power and the factor move towards each new value.
        strength: The most oversubtraction of each bin.
    """
    slow_step, fast_step, factor_step = steps[0], steps[1], steps[2]
    for row in range(len(spectra)):
        if (done + row) % span == 0:
            for b in range(len(strength)):
                minimum = state[_NEWEST, b]
                for window in range(_NEWEST + WINDOWS - 1, _NEWEST, -1):
                    state[window, b] = state[window - 1, b]
                    minimum = min(minimum, state[window, b])
                state[MINIMUM, b], state[_NEWEST, b] = minimum, np.inf
        total = f32(0)
        for b in range(len(strength)):
            power = spectra[row, b] + _TINY
            slow = state[_SLOW, b] + slow_step * (power - state[_SLOW, b])
            fast = state[_FAST, b] + fast_step * (power - state[_FAST, b])
            minimum = min(state[MINIMUM, b], slow)
            noise = _BIAS * minimum
            factor = state[_FACTOR, b]
            factor += factor_step * (f32(1) + strength[b] * noise / (noise + slow) - factor)
            gain = max(f32(0), f32(1) - np.sqrt(factor * noise / fast))
            total += max(_GAIN_FLOOR**2 * noise, gain**2 * power)
            state[_SLOW, b], state[_FAST, b], state[_FACTOR, b] = slow, fast, factor
            state[MINIMUM, b], state[_NEWEST, b] = minimum, min(state[_NEWEST, b], slow)
        powers[done + row] = total
