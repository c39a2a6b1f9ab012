import numpy as np
import pytest

from sv.frontend.channel import convolve, telephone_channel
from tests.frontend.signals import RATE

IMPULSE = np.roll(np.r_[1000, np.zeros(RATE - 1)], RATE // 2).astype(np.float32)


def gains_db(response):
    """One value for each hertz."""
    return 20 * np.log10(np.abs(np.fft.rfft(response)) / 1000 + 1e-9)


def test_telephone_channel_passes_300_to_3400_hz():
    gains = gains_db(telephone_channel(IMPULSE))
    assert gains[420:3100] == pytest.approx(0, abs=0.2)
    assert gains[[300, 3400]] == pytest.approx(-4.5, abs=2)
    assert gains[:150].max() < -35 and gains[3850:].max() < -30


def test_signal_shorter_than_the_filter_keeps_its_length():
    assert telephone_channel(np.ones(10, np.float32)).shape == (10,)


@pytest.mark.parametrize(("length", "taps"), [(1, 1), (10, 3000), (3000, 1), (1024, 129), (200_000, 50)])
def test_a_response_is_applied_as_by_direct_convolution(length, taps):
    """Float32 transforms of samples of some thousands are off by far less than the 0.5 of rounding to 16 bits."""
    random = np.random.default_rng(0)
    samples, response = random.normal(0, 1000, length).astype(np.float32), random.normal(0, 9000, taps)
    expected = np.convolve(samples, response)[np.abs(response).argmax() :][:length]
    expected *= np.linalg.norm(samples.astype(float)) / np.linalg.norm(expected)
    np.testing.assert_allclose(convolve(samples, response), expected, rtol=0, atol=0.01)
