"""A recording's background noise, to put before it: both denoisers take what they hear first for the noise."""

from functools import cache

import numpy as np

from sv.arrays import FloatArray
from sv.frontend.framing import power_spectra
from sv.frontend.vad import frame_power

_FRAME_SECONDS = 0.064
_MAX_FRAMES = 32
_FAINT = 1.0  # The RMS of the noise where none can be measured, on the 16-bit scale.


@cache
def _white_noise(length: int) -> FloatArray:
    return np.random.default_rng(0).standard_normal(length, np.float32)


def _quiet_frames(frames: FloatArray) -> FloatArray:
    """Some frames within 3 dB of the noise."""
    powers = frame_power(frames)
    # Each third of the signal offers its quietest frame, so that padding or a tight cut at one end is outvoted.
    noise = sorted(part.min() for part in np.array_split(powers, 3))[1]
    return frames[np.flatnonzero((powers >= noise / 2) & (powers <= 2 * noise))[:_MAX_FRAMES]]


def after_background(samples: FloatArray, rate: int, length: int, has_pause: bool) -> FloatArray:
    """The samples, after `length` samples of noise with the spectrum of their pauses, or faint if they have none."""
    size = round(_FRAME_SECONDS * rate)
    noise = _white_noise(length)
    if has_pause and len(samples) >= 3 * size:
        frames, window = samples[: len(samples) // size * size].reshape(-1, size), np.hanning(size).astype(np.float32)
        spectrum = power_spectra(_quiet_frames(frames), window, size, centred=True).mean(axis=0) / (window @ window)
        gains = np.sqrt(np.interp(np.fft.rfftfreq(length), np.fft.rfftfreq(size), spectrum))
        noise = np.fft.irfft(np.fft.rfft(noise) * gains, length)
    else:
        noise = _FAINT * noise
    return np.concatenate([noise, samples], dtype=np.float32)
