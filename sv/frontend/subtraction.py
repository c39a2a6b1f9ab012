"""Spectral subtraction with the noise tracked by minimum statistics (Martin, 1994).

It distorts speech, so its output serves only to choose frames.
"""

import numpy as np

from sv.arrays import FloatArray
from sv.frontend.framing import blocks, frames_of, spectra_of

_HOP_SECONDS = 0.008
_OVERLAP = 4


def subtract_noise(samples: FloatArray, rate: int) -> FloatArray:
    """Remove steady noise from a signal that is not empty. The result has the same length and no delay."""
    from sv.frontend import subtraction_loops as loops

    hop = round(_HOP_SECONDS * rate)
    size, lead = _OVERLAP * hop, (_OVERLAP - 1) * hop
    count = -(-(lead + len(samples)) // hop)
    frames = frames_of(np.asarray(samples, np.float32), first=-lead, length=size, shift=hop, count=count)
    window = (np.hamming(size + 1)[:-1] / (0.54 * _OVERLAP)).astype(np.float32)  # Its overlapped copies add up to 1.
    strength = (4 / (1 + np.fft.rfftfreq(size, 1 / rate) / 400)).astype(np.float32)

    state = loops.new_state(spectra_of(frames[: loops.MEMORY_FRAMES], window, size))
    result = np.zeros((count + _OVERLAP - 1, hop), np.float32)
    for run in blocks(count):
        spectra = spectra_of(frames[run], window, size)
        loops.subtract(spectra, run.start, strength, state)
        pieces = np.fft.irfft(spectra.view(np.complex64)).reshape(-1, _OVERLAP, hop)
        for piece in range(_OVERLAP):
            result[run.start + piece : run.stop + piece] += pieces[:, piece]
    return result.ravel()[lead : lead + len(samples)]
