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


@pytest.mark.parametrize(("size", "bins"), [(4096, slice(None)), (4096, slice(5, 240)), (3001, slice(None))])
def test_power_spectra_of_several_blocks_match_the_plain_formula(size, bins):
    frames, window = np.random.default_rng(0).normal(size=(150, 3000)), np.hanning(3000)
    centred = frames - frames.mean(axis=1, keepdims=True)
    shaped = centred - 0.5 * np.c_[centred[:, 0], centred[:, :-1]]
    expected = np.abs(np.fft.rfft(shaped * window, size)[:, bins]) ** 2
    powers = power_spectra(frames, window, size, centred=True, emphasis=0.5, bins=bins)
    np.testing.assert_allclose(powers, expected, atol=1e-5 * expected.max())
