"""Finding a recording's vowels: harmonic, at a human pitch that glides, and rising and falling as syllables do.

Lengths are in the steps of `sv.frontend.voicing`, of 16 ms each.
"""

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.frontend.runs import lasting, long_runs, running, sum_around, widened
from sv.frontend.voicing import Voicing

_FAINTEST = 1e-8  # A power of -80 dB re full scale, which 16 bits render with three steps of amplitude.
_PERIODIC, _HOARSE = 0.22, 0.15
_HIGH_HERTZ, _HIGHEST_HERTZ = 420, 600  # A child's voice can pass the first, but only briefly.
_CRY_STEPS = 15
_GLIDE, _HELD = 0.08, 0.002  # The most and the least that a voice's pitch moves in a step, as a share.
_STEADY, _PURE = 0.995, 0.999  # A voice seldom has the first likeness, and hardly ever the second.
_PURE_VOTES = 5
_VOTE_REACH = 20
_MIN_SHARE = 0.15  # Of the sound around a vowel, so much is vowels too.
_KNOCK_STEPS = 7
_MIN_STEPS = 6
_MIN_CLARITY = 3.7  # Contrast times periodicity. A restaurant has about 2.7, and a voice 6 dB above it 6.7.
_MIN_CONTRAST, _CLEAR_CONTRAST = 9, 15


def steady(voicing: Voicing) -> BoolArray:
    """The steps whose spectrum lasts or returns, as that of a tone does."""
    return voicing.likeness > _STEADY


def _candidates(voicing: Voicing, least_periodicity: float, highest_hertz: float) -> BoolArray:
    """The steps that sound like a vowel, and whose neighbourhood does too."""
    power, pitch = voicing.power, voicing.pitch
    periodic = (voicing.periodicity > least_periodicity) & (power > _FAINTEST)
    shrill = (pitch > highest_hertz) | long_runs(pitch > _HIGH_HERTZ, _CRY_STEPS)
    change = np.abs(np.diff(np.log(pitch), prepend=0))

    # The ringing after a knock may be periodic, but it lies 10 dB under the knock, which was brief.
    recent_peak = running(np.maximum, np.pad(power, (_KNOCK_STEPS, 0)), _KNOCK_STEPS + 1)
    voiced = periodic & ~shrill & (lasting(power, _KNOCK_STEPS) > recent_peak / 10)
    continues = voiced & np.roll(voiced, 1) & (change < _GLIDE)
    voiced = widened(continues & np.roll(continues, -1), 1)

    # One step proves little: a vowel can be steady, and a change of note can pass for a glide. So the steps around
    # each one vote, weighted by their amplitudes.
    held = periodic & widened(long_runs(periodic & (change < _HELD), 3), 1)
    alien = steady(voicing) | held | (periodic & shrill)
    amplitude = np.sqrt(power)

    def votes(steps: BoolArray) -> FloatArray:
        return sum_around(steps * amplitude, _VOTE_REACH)

    voiced &= votes(alien) + _PURE_VOTES * votes(voicing.likeness > _PURE) < votes(voiced | alien) / 2
    return voiced & (votes(voiced) > _MIN_SHARE * sum_around(amplitude, _VOTE_REACH))


def _typical_contrast(voicing: Voicing, steps: BoolArray) -> float:
    return float(np.percentile(voicing.contrast[steps], 75))


def _clarity(voicing: Voicing, steps: BoolArray) -> float:
    return float(np.average((voicing.contrast * voicing.periodicity)[steps], weights=np.sqrt(voicing.power[steps])))


def _of_the_main_voice(voicing: Voicing, steps: BoolArray) -> BoolArray:
    """Leave out what has half the contrast of the rest, is far higher, or stands much more alone."""
    steps = steps & (voicing.contrast > np.clip(_typical_contrast(voicing, steps) / 2, _MIN_CONTRAST, _CLEAR_CONTRAST))
    if steps.any():
        steps &= voicing.pitch < max(1.7 * float(np.median(voicing.pitch[steps])), 280)
        company = sum_around(steps, 31)
        steps &= company >= np.median(company[steps]) / 4
    return steps


def find_vowels(voicing: Voicing) -> BoolArray:
    """Which steps are vowels. A hoarse or very high voice counts only in a recording that holds no plainer one."""
    plain = _candidates(voicing, _PERIODIC, _HIGH_HERTZ)
    if plain.sum() >= _MIN_STEPS and _clarity(voicing, plain) >= _MIN_CLARITY:
        return _of_the_main_voice(voicing, plain)
    unusual = _candidates(voicing, _HOARSE, _HIGHEST_HERTZ)
    if unusual.sum() >= _MIN_STEPS and _typical_contrast(voicing, unusual) >= _CLEAR_CONTRAST:
        return _of_the_main_voice(voicing, unusual)
    return np.zeros_like(plain)
