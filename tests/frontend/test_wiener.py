import numpy as np
import pytest

from sv.frontend import framing
from sv.frontend.wiener import wiener_filter
from tests.frontend.signals import decibels, real_speech, syllables, white

CENTRES = [0, 1, 2, 3, 4, 5, 7, 8, 10, 12, 14, 16, 18, 20, 23, 26, 29, 32, 36, 39, 44, 48, 53, 58, 64]


def hann(length):
    return 0.5 - 0.5 * np.cos(2 * np.pi * (np.arange(length) + 0.5) / length)


def plain_stage(samples, count, first_sums=None):
    """One stage, block by block in float64, in the order and the form of the standard's equations."""
    bands = np.array([np.interp(range(65), CENTRES, peak) for peak in np.eye(25)])
    bands /= bands.sum(axis=1, keepdims=True)
    f = np.r_[0, 62.5 * (bands @ np.arange(65))[1:-1], 4000]
    df = np.r_[f[1] - f[0], f[2:] - f[:-2], f[24] - f[23]] / 8000
    x, out, sums = np.r_[np.zeros(20), samples, np.zeros(800)], [], []
    previous, clean, noise = np.zeros(65), np.zeros(65), np.full(65, np.exp(-10))
    mean = run = hangover = flag = low = 0
    alpha = 0.8
    for t in range(1, count + 1):
        start = 80 * (t - 1) + 20
        q = np.abs(np.fft.rfft(x[start - 20 : start + 180] * hann(200), 256)) ** 2
        power = np.r_[(q[:128:2] + q[1::2]) / 2, q[128]]
        smooth, previous = (power + previous) / 2, power
        if first_sums is None:
            energy = 0.5 + 16 * np.log2((64 + np.sum(x[start : start + 80] ** 2)) / 64)
            if t < 10 or energy - mean < 20:
                mean = max(80, mean + (1 / t if t < 10 else 0.03 if energy < mean else 0.01) * (energy - mean))
            if t > 4 and energy - mean > 15:
                flag, run = 1, run + 1
            elif t > 4:
                hangover, run = 15 if run > 4 else hangover, 0
                flag, hangover = hangover > 0, max(hangover - 1, 0)
            if not flag:
                keep = 1 - 1 / t if t < 100 else 0.99
                noise = keep * noise + (1 - keep) * np.sqrt(smooth)
        elif t < 11:
            noise = np.sqrt((1 - 1 / t) * noise**2 + smooth / t)
        else:
            noise *= np.sqrt(0.9 + 0.1 * smooth / (smooth + noise**2) * (1 + 1 / (1 + 0.1 * smooth / noise**2)))
        noise = np.maximum(noise, np.exp(-10))
        snr = (0.98 * clean + 0.02 * np.maximum(np.sqrt(smooth) - noise, 0)) / noise
        snr = np.maximum(snr / (1 + snr) * np.sqrt(smooth) / noise, 0.079432823)
        clean, gains = snr / (1 + snr) * np.sqrt(power), bands @ (snr / (1 + snr))
        sums.append(clean.sum())
        if first_sums is not None:
            ratio = np.prod(first_sums[t - 1 : t + 2]) / noise.sum() ** 3
            level = 20 / 3 * np.log10(ratio) if ratio > 1e-5 else -100 / 3
            if t < 10 or level - low < 10:
                low += (1 / t if t < 10 else 0.05 if level < low else 0.01) * (level - low)
            if first_sums[t + 1] > 100:
                alpha = min(alpha + 0.15, 0.8) if level < low + 3.5 else max(alpha - 0.3, 0.1)
            gains = 1 - alpha + alpha * gains
        taps = np.cos(2 * np.pi * np.outer(range(-8, 9), f) / 8000) @ (gains * df) * hann(17)
        out.append(np.convolve(x[start - 8 : start + 88], taps, "valid"))
    return np.concatenate(out), sums


def plain_filter(samples):
    count = len(samples) // 80 + 1
    half_way, sums = plain_stage(samples, count + 2)
    filtered = plain_stage(half_way, count, sums)[0][: len(samples)]
    out = np.diff(filtered, prepend=0)
    for n in range(1, len(out)):
        out[n] += (1 - 1 / 1024) * out[n - 1]
    return out


def test_matches_values_from_the_standards_reference_code():
    state, samples = 1, np.empty(24000)
    for n in range(24000):
        state = (1103515245 * state + 12345) % 2**31
        samples[n] = 1000 * (state / 2**31 - 0.5) + (8000 <= n < 16000) * 5000 * np.sin(2 * np.pi * 500 * n / 8000)
    out = wiener_filter(samples)
    expected = [0.2375, -6.1582, -3.6933, -7.6788, -9.2409, 592.458, 1447.615, -1.1058]
    assert out[[0, 1, 2, 100, 5000, 12001, 12004, 20000]] == pytest.approx(expected, abs=0.01)
    ranges = [(0, 800), (4000, 7000), (9000, 15000), (19000, 23000)]
    rms = [10 ** (decibels(out[start:end]) / 20) for start, end in ranges]
    assert rms == pytest.approx([9.10, 11.38, 997.37, 10.99], abs=0.01)


def test_matches_the_plain_equations_across_digital_silence():
    samples = np.r_[syllables(2) + white(2, 200), np.zeros(12000), syllables(1.503, seed=1)]
    np.testing.assert_allclose(wiener_filter(samples), plain_filter(samples), atol=0.02)


@pytest.mark.speech
def test_matches_the_plain_equations_on_real_speech(speech_data):
    for samples in real_speech(speech_data, 3).values():
        samples = np.trim_zeros(samples)
        np.testing.assert_allclose(wiener_filter(samples), plain_filter(samples), atol=0.02)


def test_result_does_not_depend_on_the_block_size(monkeypatch):
    samples = syllables() + white(3, 300)
    monkeypatch.setattr(framing, "BLOCK_FRAMES", 10**6)
    whole = wiener_filter(samples)
    monkeypatch.setattr(framing, "BLOCK_FRAMES", 7)
    np.testing.assert_allclose(wiener_filter(samples), whole, atol=0.01)


def test_leading_blocks_of_zeros_only_delay_the_result():
    samples = syllables(1)
    np.testing.assert_array_equal(wiener_filter(np.pad(samples, (800, 0))), np.pad(wiener_filter(samples), (800, 0)))


def test_noise_stays_suppressed_past_32768_blocks():
    out = wiener_filter(white(340, 300))
    assert decibels(out[-40000:]) == pytest.approx(decibels(out[40000:80000]), abs=1)


@pytest.mark.parametrize("length", [0, 1, 79, 80, 81])
@pytest.mark.parametrize("value", [0, 32767])
def test_tiny_inputs_keep_their_length_and_stay_finite(length, value):
    out = wiener_filter(np.full(length, value, np.float32))
    assert out.shape == (length,) and out.dtype == np.float32 and np.isfinite(out).all()
