import numpy as np
import pytest
from scipy.signal import firwin, resample_poly

from sv.frontend.resample import resample


def sine(hertz, rate):
    return np.sin(2 * np.pi * hertz * np.arange(rate) / rate).astype(np.float32)


@pytest.mark.parametrize(("rate", "new_rate"), [(16000, 8000), (44100, 8000), (11025, 8000), (8000, 16000)])
@pytest.mark.parametrize("hertz", [100, 3700])
def test_the_speech_band_keeps_its_level_and_timing(rate, new_rate, hertz):
    samples = resample(sine(hertz, rate), rate, new_rate)
    assert samples.dtype == np.float32
    np.testing.assert_allclose(samples[100:-100], sine(hertz, new_rate)[100:-100], atol=1e-3)


@pytest.mark.parametrize("rate", [16000, 44100])
@pytest.mark.parametrize("hertz", [4300, 7000])
def test_aliases_are_70_db_down(rate, hertz):
    assert np.abs(resample(sine(hertz, rate), rate, 8000)[100:-100]).max() < 10 ** (-70 / 20)


@pytest.mark.parametrize(("up", "down"), [(1, 2), (1, 6), (80, 441), (320, 441), (2, 1), (441, 80)])
@pytest.mark.parametrize("length", [1, 7, 3001])
def test_the_result_is_scipys(up, down, length):
    samples = np.random.default_rng(length).normal(size=length).astype(np.float32)
    taps = firwin(64 * max(up, down) + 1, 1 / max(up, down), window=("kaiser", 7.0))
    expected = resample_poly(samples, up, down, window=taps)
    np.testing.assert_allclose(resample(samples, 100 * down, 100 * up), expected, atol=1e-5)
