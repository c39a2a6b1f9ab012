"""Spectral subtraction with the noise tracked by minimum statistics (Martin, 1994).

It distorts speech and serves only to choose frames. So it works on the frames of the MFCCs and gives the power
that is left in each, with no need to rebuild a waveform.
"""

import numpy as np

from sv.arrays import FloatArray
from sv.frontend.framing import blocks, power_spectra

_MEMORY_SECONDS = 1.5  # How far back the minimum looks.
_SMOOTHING_SECONDS = np.array([0.1, 0.04, 0.08])  # Of the noise tracker, the signal and the oversubtraction.
_START_SECONDS = 0.064


def subtracted_power(frames: FloatArray, rate: int, shift_seconds: float) -> FloatArray:
    """The mean power of each frame, (frames, samples), once steady noise is taken out."""
    from sv.frontend import subtraction_loops as loops

    length = frames.shape[1]
    size = 1 << (length - 1).bit_length()
    window = np.hamming(length).astype(np.float32)
    window *= np.sqrt(2 / size / (window @ window))  # A one-sided power spectrum then adds up to the mean power.
    strength = (4 / (1 + np.fft.rfftfreq(size, 1 / rate) / 400)).astype(np.float32)
    steps = -np.expm1(-shift_seconds / _SMOOTHING_SECONDS).astype(np.float32)
    span = max(1, round(_MEMORY_SECONDS / loops.WINDOWS / shift_seconds))

    def spectra(run: slice) -> FloatArray:
        return power_spectra(frames[run], window, size, centred=True)

    # A recording may begin in speech, so its opening is read once beforehand to find the noise.
    opening = spectra(slice(loops.WINDOWS * span))
    start = opening[: 1 + int(_START_SECONDS / shift_seconds)].mean(axis=0)
    rehearsal, powers = loops.new_state(start, start), np.empty(len(frames), np.float32)
    loops.subtract(opening, 0, span, steps, strength, rehearsal, powers)
    state = loops.new_state(start, rehearsal[loops.MINIMUM])
    for run in blocks(len(frames)):
        loops.subtract(spectra(run), run.start, span, steps, strength, state, powers)
    return powers
