import numpy as np
import pytest

from corpus.voices import speak
from sv.errors import NoSpeechError
from sv.frontend.augment import NoisyCopier
from sv.frontend.noise_sources import Hvac
from sv.frontend.seed import seed_of
from tests.frontend.signals import RATE, decibels, syllables, tone, white


def copier(rate=RATE):
    return NoisyCopier({"hvac-0": Hvac.draw("train", 0).generate(20 * rate, rate), "babble-0": white(20, 99)}, rate)


def test_seeds_differ_between_recordings_of_one_length_and_survive_clipping_followed_by_rounding():
    recordings = [speak("a", "f", 0, 3, take=take) for take in range(30)]
    assert len(set(map(seed_of, recordings))) >= 29
    clipped = recordings[0].clip(-4000, 4000)
    assert seed_of(clipped + white(3, 1e-3)) == seed_of(clipped)


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize(("gain", "offset"), [(1 + 2e-7, 0), (10**-1.5, 0), (1, 3277)])
def test_a_copy_survives_rounding_gain_and_offset(rate, gain, offset):
    speech = speak("a", "m", 0, 3, rate=rate)
    expected = copier(rate).copies(speech)("hvac").samples
    np.testing.assert_allclose(copier(rate).copies(gain * speech + offset)("hvac").samples, expected, atol=1)


def test_a_sound_before_the_speech_is_silenced_and_leaves_the_snr_alone():
    speech = np.r_[white(0.4, 1), syllables() / 10]
    plain, beeped = (
        copier().copies(np.r_[before, speech])("babble").samples for before in (tone(2, 0), tone(2, 20000))
    )
    assert not beeped[: 2 * RATE].any()
    for part in slice(-2400, None), slice(-4600, -2600):  # The last syllable, and the pause before it.
        assert decibels(beeped[part]) == pytest.approx(decibels(plain[part]), abs=0.5)


def test_a_sound_alone_gets_no_copy():
    with pytest.raises(NoSpeechError):
        copier().copies(tone(2, 3000))


def test_ventilation_hums_at_the_same_pitch_at_16_khz():
    unit = Hvac(hum_hertz=100, hum_db=20, corner_hertz=200, slope_db=6, duct_hertz=900)
    assert np.abs(np.fft.rfft(unit.generate(16000, 16000))).argmax() in (100, 200)
