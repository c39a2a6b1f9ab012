"""Finding a recording's vowels: harmonic, at a human pitch that glides, and rising and falling as syllables do.

Lengths are in the steps of `sv.frontend.voicing`, of 16 ms each.
"""

from typing import NamedTuple

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.frontend.runs import lasting, long_runs, percentile, running, sum_around, widened
from sv.frontend.voicing import Voicing


class _Voice(NamedTuple):
    """What a vowel must have: this periodicity, no higher a pitch, and a peak that lasts for so many steps."""

    periodicity: float
    hertz: float
    peak_steps: int


_PLAIN, _UNUSUAL = _Voice(0.22, 420, 4), _Voice(0.15, 600, 7)
_FAINTEST = 1e-8  # A power of -80 dB re full scale, which 16 bits render with three steps of amplitude.
_CRY_STEPS = 15  # A child's speech can pass the plain pitch, but not for so long.
_JUMP, _HELD = 0.08, 0.002  # The most and the least that a voice's pitch moves in a step, as a share.
_GLIDE = 0.02  # The least that it moves in three steps of a glide.
_STEADY, _PURE = 0.995, 0.999  # A voice seldom has the first likeness, and hardly ever the second.
_VOTE_REACH, _PURE_VOTES = 20, 5
_MIN_SHARE = 0.15  # Of the sound around a vowel, so much is vowels too.

# What the vowels of a recording must have between them.
_MIN_STEPS = 5
_MIN_CLARITY = 3.7  # Contrast times periodicity. A restaurant has about 2.7, and a voice 6 dB above it 6.7.
_MIN_CONTRAST, _CLEAR_CONTRAST, _OVER_BACKGROUND = 8, 15, 4.5

# How far one vowel may differ from the median of the others.
_PITCH_RANGE, _USUAL_HERTZ = 1.5, 280  # Any voice may reach the second.
_CLARITY_SHARE = 0.55
_COMPANY_REACH, _COMPANY_SHARE = 31, 0.25


def steady(voicing: Voicing) -> BoolArray:
    """The steps whose spectrum lasts or returns, as that of a tone does."""
    return voicing.likeness > _STEADY


def _candidates(voicing: Voicing, voice: _Voice) -> BoolArray:
    """The steps that sound like a vowel, and whose neighbourhood does too."""
    power, pitch = voicing.power, voicing.pitch
    periodic = (voicing.periodicity > voice.periodicity) & (power > _FAINTEST)
    shrill = (pitch > voice.hertz) | long_runs(pitch > _PLAIN.hertz, _CRY_STEPS)
    slope = np.log(pitch)
    slope[1:] -= slope[:-1]
    change = np.abs(slope)

    # The ringing after a knock may be periodic, but it lies 10 dB under the knock, which was brief.
    recent_peak = running(np.maximum, np.append(np.zeros(voice.peak_steps, power.dtype), power), voice.peak_steps + 1)
    voiced = periodic & ~shrill & (lasting(power, voice.peak_steps) > recent_peak / 10)
    continues = voiced & np.concatenate([[False], voiced[:-1]]) & (change < _JUMP)
    # A tune jumps from one level note to the next, whereas speech has a glide in or near every syllable.
    glides = (sum_around(continues, 1) == 3) & (np.abs(sum_around(slope, 1)) > _GLIDE)
    voiced = widened(continues & np.concatenate([continues[1:], [False]]), 1) & widened(glides, _VOTE_REACH)

    # One step proves little: a vowel can be steady, and a change of note can pass for a vowel. So the steps around
    # each one vote, weighted by their amplitudes.
    held = periodic & widened(long_runs(periodic & (change < _HELD), 3), 1)
    alien = steady(voicing) | held | (periodic & shrill)
    amplitude = np.sqrt(power)

    def votes(steps: BoolArray) -> FloatArray:
        return sum_around(steps * amplitude, _VOTE_REACH)

    voiced &= votes(alien) + _PURE_VOTES * votes(voicing.likeness > _PURE) < votes(voiced | alien) / 2
    return np.asarray(voiced & (votes(voiced) > _MIN_SHARE * sum_around(amplitude, _VOTE_REACH)))


def _typical_contrast(voicing: Voicing, steps: BoolArray) -> float:
    return percentile(voicing.contrast[steps], 75)


def _clarity(voicing: Voicing, steps: BoolArray) -> float:
    weights = np.sqrt(voicing.power[steps])
    return float((voicing.contrast * voicing.periodicity)[steps] @ weights / weights.sum())


def _of_the_main_voice(voicing: Voicing, steps: BoolArray) -> BoolArray:
    """Leave out what is much duller or higher than the rest of the recording's vowels, or stands much more alone."""
    steps = steps & (voicing.contrast > min(_typical_contrast(voicing, steps) / 2, _CLEAR_CONTRAST))
    if not steps.any():
        return np.asarray(steps)
    steps &= voicing.pitch < max(_PITCH_RANGE * percentile(voicing.pitch[steps], 50), _USUAL_HERTZ)
    nearby = sum_around(steps, _VOTE_REACH).clip(min=1)
    clarity = sum_around(steps * voicing.contrast * voicing.periodicity, _VOTE_REACH) / nearby
    steps &= clarity >= _CLARITY_SHARE * percentile(clarity[steps], 50)
    company = sum_around(steps, _COMPANY_REACH)
    return np.asarray(steps & (company >= _COMPANY_SHARE * percentile(company[steps], 50)))


def find_vowels(voicing: Voicing) -> BoolArray:
    """Which steps are vowels. A hoarse, very high or drowned voice counts only if there is no plainer one."""
    plain = _candidates(voicing, _PLAIN)
    if plain.sum() >= _MIN_STEPS and _clarity(voicing, plain) >= _MIN_CLARITY:
        return _of_the_main_voice(voicing, plain)
    unusual = _candidates(voicing, _UNUSUAL)
    # Steady noise lowers a voice's contrast, but then the dullest moments have little. A crowd is never so dull.
    needed = np.clip(_OVER_BACKGROUND * percentile(voicing.contrast, 5), _MIN_CONTRAST, _CLEAR_CONTRAST)
    if unusual.sum() >= _MIN_STEPS and _typical_contrast(voicing, unusual) >= needed:
        return _of_the_main_voice(voicing, unusual)
    return np.zeros_like(plain)
