"""Simulated recording conditions, from which a back end learns what they do to a network's embeddings.

Everything is drawn at random from wide ranges. No recording of a room, a microphone or a noise is used.
"""

import io
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sv.arrays import FloatArray
from sv.frontend.band import TELEPHONE_RATE
from sv.frontend.channel import convolve
from sv.frontend.noise import limit_peak, random_for
from sv.frontend.resample import resample

Effect = Callable[[FloatArray, int, np.random.Generator], FloatArray]
Spectra = NDArray[np.complex128]
_TELEPHONE_CODECS = ("WAV", "GSM610"), ("WAV", "ULAW"), ("WAV", "NMS_ADPCM_16")
_MEDIA_CODECS = ("OGG", "OPUS"), ("MP3", "MPEG_LAYER_III")
_MEDIA_RATE = 16000


def _coloured(samples: FloatArray, rate: int, gains_db: FloatArray) -> FloatArray:
    """Through a filter with these gains, at frequencies that are evenly spaced in octaves from 60 Hz up."""
    knots = np.geomspace(60, rate / 2, len(gains_db))
    gains = 10 ** (np.interp(np.fft.rfftfreq(2 * len(samples), 1 / rate), knots, gains_db) / 20)
    return np.fft.irfft(np.fft.rfft(samples, 2 * len(samples)) * gains)[: len(samples)]


def _envelope(samples: FloatArray, rate: int) -> FloatArray:
    """The amplitude over 30 ms, relative to that of the whole."""
    window = np.hanning(0.03 * rate // 1)
    power = np.convolve(samples**2, window / window.sum())[len(window) // 2 :][: len(samples)]
    return np.asarray(np.sqrt(power / power.mean()) + 1e-4)


def _spectra(samples: FloatArray, rate: int) -> Spectra:
    """(frequencies, frames of 32 ms)."""
    from scipy.signal import stft

    return np.asarray(stft(np.pad(samples, (0, rate // 30)), nperseg=32 * rate // 1000)[2])


def _waveform(spectra: Spectra, length: int) -> FloatArray:
    from scipy.signal import istft

    return np.asarray(istft(spectra)[1][:length])


def _timbre(spectra: Spectra) -> FloatArray:
    """The magnitudes, smoothed over enough frequencies to hide the harmonics."""
    from scipy.ndimage import gaussian_filter1d

    return np.asarray(np.sqrt(gaussian_filter1d(np.abs(spectra) ** 2, 4, axis=0)) + 1e-3)


def _pitch(samples: FloatArray, rate: int, random: np.random.Generator) -> FloatArray:
    """Faster, and so 2 to 8 semitones higher, with the formants moved back."""
    factor = 2 ** (random.uniform(2, 8) / 12)
    faster = resample(samples, round(factor * rate), rate)
    timbre = _timbre(spectra := _spectra(faster, rate))
    origins = np.rint(factor * np.arange(len(timbre))).astype(int).clip(max=len(timbre) - 1)
    return _waveform(spectra * timbre[origins] / timbre, len(faster))


def _vocoder(samples: FloatArray, rate: int, random: np.random.Generator) -> FloatArray:
    """The timbre of the speech on a buzz that holds its notes."""
    seconds, semitones = np.arange(len(samples)) / rate, random.normal(0, random.uniform(0, 4), 16)
    hertz = 90 * 3 ** random.random() * 2 ** (semitones[(seconds * random.uniform(1, 4)).astype(int) % 16] / 12)
    buzz = _spectra(hertz.cumsum() / rate % 1 - 0.5, rate)
    return _waveform(buzz / _timbre(buzz) * _timbre(_spectra(samples, rate)), len(samples))


def _room(samples: FloatArray, rate: int, random: np.random.Generator) -> FloatArray:
    """The direct sound, then reflections that build up and die away."""
    reverberation, direct_db, rise = 10 ** random.uniform(-1, 0), random.uniform(-20, 10), random.uniform(0.001, 0.03)
    seconds = np.arange(round(reverberation * rate)) / rate
    tail = _coloured(random.standard_normal(len(seconds)), rate, random.normal(0, 4, 8))
    tail *= 10 ** (-3 * seconds / reverberation) * -np.expm1(-seconds / rise)
    tail[0] = np.linalg.norm(tail) * 10 ** (direct_db / 20)
    return convolve(samples, tail)


def _noise(samples: FloatArray, rate: int, random: np.random.Generator) -> FloatArray:
    """Coloured noise whose level wanders, at an SNR of 3 to 30 dB."""
    gains_db, swing_db, snr = random.normal(-2, 5, 12).cumsum(), random.uniform(0, 4), random.uniform(3, 30)
    own = np.random.default_rng([len(samples), int(random.integers(1 << 32))])
    levels_db = own.normal(0, swing_db, 2 + 5 * len(samples) // rate)
    noise = _coloured(own.standard_normal(len(samples)), rate, gains_db)
    noise *= 10 ** (np.interp(np.linspace(0, len(levels_db) - 1, len(noise)), range(len(levels_db)), levels_db) / 20)
    return np.asarray(samples + noise * samples.std() / noise.std() * 10 ** (-snr / 20))


def _suppression(samples: FloatArray, rate: int, random: np.random.Generator) -> FloatArray:
    """Noise, too much spectral subtraction, and a gate, as in a conference call."""
    spectra = _spectra(_noise(samples, rate, random), rate)
    powers = np.abs(spectra) ** 2 + 1e-6
    noise = random.uniform(5, 25) * np.quantile(powers, 0.15, axis=1, keepdims=True)
    return _gate(_waveform(spectra * np.sqrt((1 - noise / powers).clip(min=1e-4)), len(samples)), rate, random)


def _microphone(samples: FloatArray, rate: int, random: np.random.Generator) -> FloatArray:
    return _coloured(samples, rate, random.normal(0, random.uniform(3, 12), random.integers(6, 40)))


def _clipping(samples: FloatArray, rate: int, random: np.random.Generator) -> FloatArray:
    limit = random.uniform(0.5, 3) * samples.std()
    return np.asarray(samples.clip(-limit, limit))


def _gate(samples: FloatArray, rate: int, random: np.random.Generator) -> FloatArray:
    """It turns the quiet parts down, or off."""
    gains = (_envelope(samples, rate) / random.uniform(0.1, 0.7)).clip(max=1) ** 3
    return np.asarray(samples * (gains == 1 if random.random() < 0.5 else gains))


def _compressor(samples: FloatArray, rate: int, random: np.random.Generator) -> FloatArray:
    return np.asarray(samples * _envelope(samples, rate).clip(min=0.05) ** -random.uniform(0.3, 0.8))


def _coded(samples: FloatArray, rate: int, codec_rate: int, codec: tuple[str, str], loss: float | None) -> FloatArray:
    import soundfile

    file, given = io.BytesIO(), resample(samples, rate, codec_rate)
    soundfile.write(file, 0.7 * given / np.abs(given).max(), codec_rate, codec[1], None, codec[0], True, loss)
    file.seek(0)
    return resample(32768 * soundfile.read(file, len(given), dtype="float32")[0], codec_rate, rate)


def _telephone(samples: FloatArray, rate: int, random: np.random.Generator) -> FloatArray:
    if random.random() < 0.5:
        return resample(resample(samples, rate, TELEPHONE_RATE), TELEPHONE_RATE, rate)
    return _coded(samples, rate, TELEPHONE_RATE, _TELEPHONE_CODECS[random.integers(len(_TELEPHONE_CODECS))], None)


def _media(samples: FloatArray, rate: int, random: np.random.Generator) -> FloatArray:
    return _coded(samples, rate, _MEDIA_RATE, _MEDIA_CODECS[random.integers(2)], random.uniform(0.9, 0.99))


# In the order in which sound meets them, each with the share of conditions that have it.
EFFECTS: dict[Effect, float] = {
    _pitch: 0.06,
    _vocoder: 0.04,
    _room: 0.45,
    _noise: 0.35,
    _suppression: 0.1,
    _microphone: 0.4,
    _clipping: 0.1,
    _gate: 0.1,
    _compressor: 0.1,
    _telephone: 0.35,
    _media: 0.15,
}


def in_condition(samples: FloatArray, rate: int, condition: int) -> FloatArray:
    """Audio that is not silent, as recorded in the condition of this number, which is the same for any audio."""
    for effect, share in EFFECTS.items():
        random = random_for(effect.__name__, condition)
        if random.random() < share:
            samples = limit_peak(effect(samples, rate, random))
    return samples
