"""Spectral subtraction with the noise tracked by minimum statistics (Martin, 1994).

It distorts speech and serves only to choose frames. So it works on the frames of the MFCCs and gives the power
that is left in each, with no need to rebuild a waveform.
"""

from functools import lru_cache

import numpy as np

from sv.arrays import FloatArray
from sv.frontend.framing import BLOCK_FRAMES, blocks, power_spectra

_MEMORY_SECONDS = 1.5  # How far back the minimum looks.
_SMOOTHING_SECONDS = np.array([0.1, 0.04, 0.08])  # Of the noise tracker, the signal and the oversubtraction.
_START_SECONDS = 0.064


@lru_cache(maxsize=32)
def _window_and_strength(length: int, size: int, rate: int) -> tuple[FloatArray, FloatArray]:
    window = np.hamming(length).astype(np.float32)
    window *= np.sqrt(2 / size / (window @ window))  # A one-sided power spectrum then adds up to the mean power.
    return window, (4 / (1 + np.fft.rfftfreq(size, 1 / rate) / 400)).astype(np.float32)


def subtracted_power(frames: FloatArray, rate: int, shift_seconds: float) -> FloatArray:
    """The mean power of each frame, (frames, samples), once steady noise is taken out."""
    from sv.frontend import subtraction_loops as loops

    size = 1 << (frames.shape[1] - 1).bit_length()
    window, strength = _window_and_strength(frames.shape[1], size, rate)
    steps = -np.expm1(-shift_seconds / _SMOOTHING_SECONDS).astype(np.float32)
    span = max(1, round(_MEMORY_SECONDS / loops.WINDOWS / shift_seconds))
    opening, powers = loops.WINDOWS * span, np.empty(len(frames), np.float32)
    for run in blocks(len(frames), max(BLOCK_FRAMES, opening)):
        spectra = power_spectra(frames[run], window, size, centred=True)
        if not run.start:  # A recording may begin in speech, so its opening is read once beforehand to find the noise.
            start = spectra[: 1 + int(_START_SECONDS / shift_seconds)].mean(axis=0)
            rehearsal = loops.new_state(start, start)
            loops.subtract(spectra[:opening], 0, span, steps, strength, rehearsal, powers)
            state = loops.new_state(start, rehearsal[loops.MINIMUM])
        loops.subtract(spectra, run.start, span, steps, strength, state, powers)
    return powers
