import numpy as np
import pytest

from sv.frontend.framing import frames_of, power_spectra


@pytest.mark.parametrize("total", [1, 3, 12, 40])
@pytest.mark.parametrize("first", [-7, 0, 1])
def test_frames_mirror_the_ends_as_often_as_needed(total, first):
    samples = np.arange(2.0 * total)[::2]
    padded = np.pad(samples, 50, mode="symmetric")[50 + first :]
    frames = frames_of(samples, first=first, length=10, shift=4, count=3)
    np.testing.assert_array_equal(frames, [padded[start : start + 10] for start in (0, 4, 8)])
    assert not frames.flags.writeable


@pytest.mark.parametrize("bins", [slice(None), slice(5, 240)])
def test_power_spectra_of_several_blocks_match_the_plain_formula(bins):
    frames, window = np.random.default_rng(0).normal(size=(150, 3000)), np.hanning(3000)
    expected = np.abs(np.fft.rfft(frames * window, 4096)[:, bins]) ** 2
    np.testing.assert_allclose(power_spectra(frames, window, 4096, bins=bins), expected, atol=1e-5 * expected.max())
