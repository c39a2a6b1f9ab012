import numpy as np
import pytest

from sv.frontend import subtraction
from sv.frontend.mfcc import MfccSettings
from sv.frontend.subtraction import subtracted_power
from tests.frontend.signals import RATE, syllables, white

FRAMING = MfccSettings(sample_frequency=RATE, frame_length=32, frame_shift=8)


def power_left(samples):
    return subtracted_power(FRAMING.frames(samples), RATE, 0.008)


def plain_pass(spectra, minimum):
    slow = fast = spectra[:9].mean(axis=0)
    factor, minima, totals = 1, [minimum] * 4, []
    for t, power in enumerate(spectra):
        slow, fast = 0.92312 * slow + 0.07688 * power, 0.81873 * fast + 0.18127 * power
        minima = [*minima[1:], slow] if t % 47 == 0 else [*minima[:3], np.minimum(minima[3], slow)]
        noise = 1.5 * np.min(minima, axis=0)
        factor = 0.90484 * factor + 0.09516 * (1 + 4 / (1 + np.arange(129) * 31.25 / 400) * noise / (noise + slow))
        gain = np.maximum(0.02 * np.sqrt(noise / power), 1 - np.sqrt(factor * noise / fast))
        totals.append(np.sum(gain**2 * power))
    return np.array(totals), np.min(minima, axis=0)


@pytest.mark.parametrize("block", [5, 10**6])
def test_matches_the_plain_recursion_at_any_block_size(monkeypatch, block):
    monkeypatch.setattr(subtraction, "BLOCK_FRAMES", block)
    samples = syllables(5) + white(5, 300) * np.linspace(1, 3, 5 * RATE, dtype=np.float32)
    frames, window = FRAMING.frames(samples.astype(np.float64)), np.hamming(256)
    spectra = np.abs(np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * window)) ** 2 / 128 / (window @ window)
    _, opening_noise = plain_pass(spectra[:188], spectra[:9].mean(axis=0))
    np.testing.assert_allclose(power_left(samples), plain_pass(spectra, opening_noise)[0], rtol=2e-3)


def test_steady_noise_falls_from_the_first_frame():
    assert power_left(white(5, 300))[:100].mean() < 300**2 / 10


def test_speech_at_the_very_start_keeps_its_power():
    samples = syllables()[2400:]
    assert power_left(samples)[:30].mean() == pytest.approx(samples[:2400].var(), rel=0.5)


def test_digital_silence_gives_no_power_and_no_nan():
    power = power_left(np.r_[np.zeros(8000), syllables(1), np.zeros(24000)].astype(np.float32))
    assert np.isfinite(power).all() and power[:100].max() < 1e-6 and power[-100:].max() < 1e-6
