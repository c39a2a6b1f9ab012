import numpy as np
import pytest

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
