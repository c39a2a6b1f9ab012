import numpy as np
import pytest
from scipy.signal import resample_poly

from sv.errors import UnusableError
from sv.frontend.noise import Noise, active_level, add_noise, g712
from tests.frontend.signals import RATE, decibels, syllables, tone, white

FULL_SCALE_DB = 20 * np.log10(32768)


@pytest.mark.parametrize(("hertz", "gain"), [(50, -16.92), (200, -5.63), (1000, -0.44), (3400, -0.50), (3800, -31.37)])
def test_g712_has_its_published_response(hertz, gain):
    samples = tone(2, 1000, hertz)
    assert decibels(g712(samples)[RATE:]) - decibels(samples) == pytest.approx(gain, abs=0.01)


def test_active_level_matches_fant():
    assert active_level(g712(np.pad(np.round(tone(1, 8192)), RATE))) == pytest.approx(-16.55, abs=0.01)


def test_active_level_matches_counting_sample_by_sample():
    x, decay = syllables(2) / 32768, np.exp(-1 / 240)
    thresholds, counts, last = 2.0 ** np.arange(-15, 0), np.zeros(15), np.full(15, -np.inf)
    p = q = 0
    for n, sample in enumerate(x):
        p = decay * p + (1 - decay) * abs(sample)
        q = decay * q + (1 - decay) * p
        last[q >= thresholds] = n
        counts += n - last <= 1600
    levels = 10 * np.log10(x @ x / counts[counts > 0])
    expected = np.interp(-15.9, 20 * np.log10(thresholds[counts > 0]) - levels, levels)
    assert active_level(x * 32768) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("snr", [15, 6, -3])
def test_snr_is_measured_after_weighting_but_the_mixture_is_not_filtered(snr):
    speech, noise = syllables() / 4, white(10, 100) + tone(10, 300, hertz=100)
    added = add_noise(speech, [Noise(noise)], snr, "utt") - speech
    assert active_level(g712(speech)) + FULL_SCALE_DB - decibels(g712(added)) == pytest.approx(snr, abs=0.02)
    assert decibels(added) - decibels(g712(added)) > 6


def test_an_snr_means_the_same_at_16_khz():
    noise = resample_poly(white(10, 100), 2, 1) + tone(10, 300, hertz=6000, rate=16000)
    speech = syllables(rate=16000) / 4
    added = resample_poly(add_noise(speech, [Noise(noise, 16000)], 6, "utt") - speech, 1, 2)
    level = active_level(g712(resample_poly(speech, 1, 2))) + FULL_SCALE_DB
    assert level - decibels(g712(added)) == pytest.approx(6, abs=0.1)  # The two resamplers differ above 3.4 kHz.


def test_short_noise_is_repeated_from_its_start():
    speech, noise = syllables(), white(0.7, 100)
    added = add_noise(speech, [Noise(noise)], 10, "utt") - speech
    assert np.corrcoef(added, np.resize(noise, len(speech)))[0, 1] > 0.9999


def test_loud_mixture_is_scaled_and_not_clipped():
    noises = [Noise(white(5, 100))]
    quiet, loud = (add_noise(syllables() * gain, noises, 0, "utt") for gain in (1 / 2, 4))
    assert np.abs(loud).max() == pytest.approx(32767)
    assert np.corrcoef(quiet, loud)[0, 1] > 0.99999


def test_id_and_seed_choose_the_noise():
    speech, noises = syllables(1), [Noise(tone(5, 100, hertz)) for hertz in (500, 2000)]

    def choices(seed):
        added = [add_noise(speech, noises, 0, f"utt{index}", seed) - speech for index in range(12)]
        return [np.abs(np.fft.rfft(noise)).argmax() for noise in added]

    assert set(choices(0)) == {500, 2000}
    assert choices(0) == choices(0) != choices(1)


@pytest.mark.parametrize("speech", [white(0, 0), white(1, 0), white(1, 1)], ids=["empty", "zeros", "faint"])
def test_silence_has_no_snr(speech):
    with pytest.raises(UnusableError, match="no active speech"):
        add_noise(speech, [Noise(white(1, 100))], 6, "utt")


def test_silent_noise_is_refused():
    with pytest.raises(UnusableError, match="noise is silent"):
        Noise(white(1, 0))
    with pytest.raises(UnusableError, match="drawn for it is silent"):
        add_noise(syllables(1), [Noise(np.pad(white(0.01, 100), (0, 60 * RATE)))], 6, "utt")
