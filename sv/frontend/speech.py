"""Finding the stretches of a recording that are speech, and their level, with no trained model.

Speech is the vowels, the consonants beside them and the quiet pauses between them. Lengths are in the steps of
`sv.frontend.voicing`, of 16 ms each.
"""

from dataclasses import dataclass, replace

import numpy as np

from sv.arrays import BoolArray, FloatArray, IntArray
from sv.frontend.resample import resample
from sv.frontend.runs import long_runs, percentile, runs_of, widened
from sv.frontend.voicing import STEP_SECONDS, Voicing, measure_voicing, step_size
from sv.frontend.vowels import find_vowels, steady

VOWEL_LEVEL = -22  # In dB re full scale, as is usual for read speech, on which stored systems were trained.
_LOWEST_RATE = 8000
_SILENT = -100  # Digital silence, which says nothing about a recording's noise.
_CONSONANT_STEPS = 19  # How far from a vowel its consonants can lie.
_HESITATION_STEPS = 60  # A gap between vowels that is kept however loud it is, as it may hold an unvoiced syllable.
_PAUSE_STEPS = 110  # The longest gap that is kept whole, if it is quiet.
_CLEARLY = 10  # By so many dB one sound is clearly louder than another.
_NOISE_SWING = 16  # How far above its dips a lively background, such as a crowd, may rise.
_FAINT_TONE = 30  # A steady sound this far under the vowels is background.
_WORD_SECONDS = 1.5  # Longer speech has a gap somewhere, however tightly it is cut.


@dataclass(frozen=True, eq=False)
class SpeechStretches:
    """Where a recording's speech is.

    Attributes:
        bounds: The first sample of each stretch and the one after its last, (stretches, 2). Empty for no speech.
        gain: What brings the vowels to `VOWEL_LEVEL`.
        has_pause: Whether the background is heard alone anywhere in them, which it is not in a tightly cut word.
    """

    bounds: IntArray
    gain: float = 1.0
    has_pause: bool = False

    @property
    def length(self) -> int:
        """The number of samples in all the stretches."""
        return int(np.diff(self.bounds).sum())

    def on_grid(self, size: int, total: int) -> "SpeechStretches":
        """Each stretch shrunk to multiples of `size`, except at the end of the recording's `total` samples."""
        bounds = np.where(self.bounds == total, total, (self.bounds + np.array([size - 1, 0])) // size * size)
        return replace(self, bounds=bounds[bounds[:, 0] < bounds[:, 1]])

    def mask(self, total: int) -> BoolArray:
        """Which of the recording's `total` samples are speech."""
        mask = np.zeros(total, bool)
        for start, end in self.bounds:
            mask[start:end] = True
        return mask

    def cut(self, samples: FloatArray) -> FloatArray:
        """The stretches end to end, at the standard level and without an offset. Peaks may exceed 16 bits."""
        joined = np.concatenate([samples[:0], *(samples[start:end] for start, end in self.bounds)], dtype=np.float32)
        joined -= np.float32(joined.sum(dtype=np.float64) / max(1, len(joined)))
        joined *= np.float32(self.gain)
        return joined


def _tones(voicing: Voicing, vowels: BoolArray, levels: FloatArray) -> BoolArray:
    """The steady sounds, except a hum that fills the pauses between vowels: the denoisers need to hear that alone."""
    between = np.logical_or.accumulate(vowels) & np.logical_or.accumulate(vowels[::-1])[::-1]
    background = percentile(levels[between & widened(vowels, _CONSONANT_STEPS)], 5)
    hum = between & (levels < background + _CLEARLY)
    return np.asarray(long_runs(steady(voicing) & ~widened(vowels, 2), 3) & ~hum)


def _margin(levels: FloatArray, barred: BoolArray) -> int:
    """How many steps beside a vowel to keep, given in order of distance: up to the far end of the deepest dip."""
    levels = levels[: min(_CONSONANT_STEPS, int(np.append(barred, True).argmax()))]
    return int(np.flatnonzero(levels <= levels.min() + _CLEARLY)[-1]) + 1 if len(levels) else 0


def _with_gaps(vowels: BoolArray, levels: FloatArray, barred: BoolArray, vowel_level: float) -> BoolArray:
    """The vowels, each gap that is only a pause, and the margins of the other gaps."""
    near = widened(vowels, _CONSONANT_STEPS)
    harmless = near | (levels < max(vowel_level - _CLEARLY, percentile(levels[near], 10) + _NOISE_SWING))
    starts, ends = runs_of(~vowels).T
    is_hesitation = (starts > 0) & (ends < len(vowels)) & (ends - starts <= _HESITATION_STEPS)
    is_pause = (ends - starts <= _PAUSE_STEPS) & np.logical_and.reduceat(harmless, starts)
    is_cut = np.logical_or.reduceat(barred & ~vowels, starts) | ~(is_hesitation | is_pause)
    kept = np.ones_like(vowels)
    for start, end in zip(starts[is_cut].tolist(), ends[is_cut].tolist(), strict=True):
        gap = slice(start, end)
        kept[gap] = False
        if start > 0:
            kept[start : start + _margin(levels[gap], barred[gap])] = True
        if end < len(vowels):
            kept[end - _margin(levels[gap][::-1], barred[gap][::-1]) : end] = True
    return kept


def find_speech(samples: FloatArray, rate: int) -> SpeechStretches:
    """The speech in samples on the 16-bit scale. `find_speech(samples, rate).cut(samples)` is what a model may hear."""
    nothing, analysis_rate = SpeechStretches(np.zeros((0, 2), int)), max(rate, _LOWEST_RATE)
    if not len(samples):
        return nothing
    voicing = measure_voicing(resample(samples, rate, analysis_rate), analysis_rate)
    vowels = find_vowels(voicing)
    if not vowels.any():
        return nothing

    levels, vowel_level = 10 * np.log10(voicing.power), float(10 * np.log10(voicing.power[vowels].mean()))
    bangs = levels > percentile(levels[vowels], 95) + _CLEARLY
    tones = _tones(voicing, vowels, levels) & (levels > vowel_level - _FAINT_TONE)
    kept = _with_gaps(vowels, levels, widened(bangs | tones, 3) | (levels < _SILENT), vowel_level)

    bounds = runs_of(kept) * step_size(analysis_rate) * rate // analysis_rate
    has_pause = kept.sum() * STEP_SECONDS > _WORD_SECONDS or (kept & ~widened(vowels, _CONSONANT_STEPS)).any()
    return SpeechStretches(bounds.clip(max=len(samples)), 10 ** ((VOWEL_LEVEL - vowel_level) / 20), bool(has_pause))
