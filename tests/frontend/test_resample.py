import math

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
    inner = slice(new_rate // 80, -new_rate // 80)  # The filter rings where the tone starts and stops.
    np.testing.assert_allclose(samples[inner], sine(hertz, new_rate)[inner], atol=1e-3)


@pytest.mark.parametrize("rate", [16000, 44100])
@pytest.mark.parametrize("hertz", [4300, 7000])
def test_aliases_are_70_db_down(rate, hertz):
    assert np.abs(resample(sine(hertz, rate), rate, 8000)[100:-100]).max() < 10 ** (-70 / 20)


@pytest.mark.parametrize(("up", "down"), [(1, 2), (1, 6), (80, 441), (320, 441), (2, 1), (441, 80)])
def test_the_band_is_that_of_the_windowed_sinc_that_stored_systems_were_trained_with(up, down):
    """For white noise, the difference is 26 dB down. With soxr's own band it would be 16 dB down."""
    samples = np.random.default_rng(0).normal(size=30001).astype(np.float32)
    taps = firwin(64 * max(up, down) + 1, 1 / max(up, down), window=("kaiser", 7.0))
    expected = resample_poly(samples, up, down, window=taps)
    assert np.std(resample(samples, 100 * down, 100 * up) - expected) < 10 ** (-25 / 20) * expected.std()


@pytest.mark.parametrize(("rate", "new_rate"), [(44100, 8000), (384000, 1000), (8001, 8000), (1000, 48000)])
@pytest.mark.parametrize("length", [1, 7, 3001])
def test_the_length_is_rounded_up_and_the_end_is_as_if_silence_followed(rate, new_rate, length):
    samples = np.random.default_rng(length).normal(size=length).astype(np.float32)
    expected = resample(np.pad(samples, (0, rate)), rate, new_rate)[: math.ceil(length * new_rate / rate)]
    np.testing.assert_allclose(resample(samples, rate, new_rate), expected, rtol=0, atol=2e-6)  # Float32's rounding.


@pytest.mark.parametrize(("rate", "new_rate"), [(44100, 8000), (16000, 8000), (8000, 16000)])
def test_the_samples_are_the_same_every_time_whole_or_in_blocks(rate, new_rate, monkeypatch):
    samples = np.random.default_rng(0).normal(0, 3000, 50000).astype(np.int16)
    whole = resample(samples, rate, new_rate)
    monkeypatch.setattr("sv.frontend.resample._BLOCK_SAMPLES", 777)
    np.testing.assert_array_equal(resample(samples, rate, new_rate), whole)
