from dataclasses import astuple

import numpy as np
import pytest

from sv.errors import InputError
from sv.frontend.noise_sources import Hvac, babble
from tests.frontend.signals import RATE, tone


def test_training_and_test_units_share_no_stripe_of_any_setting():
    low, high = np.array([(40, 130), (-15, 3), (80, 500), (3, 10), (200, 2000)]).T
    for use, stripes in [("train", {0, 2, 4, 6}), ("test", {1, 3, 5, 7})]:
        settings = np.array([astuple(Hvac.draw(use, seed)) for seed in range(100)])
        assert set(((settings - low) / (high - low) * 8).astype(int).flat) == stripes


def test_hvac_hums_over_a_falling_spectrum_and_is_repeatable():
    unit = Hvac(hum_hertz=60, hum_db=0, corner_hertz=100, slope_db=6, duct_hertz=300)
    samples = unit.generate(10 * RATE)
    power = np.abs(np.fft.rfft(samples)) ** 2
    assert power.argmax() % 600 == 0
    assert 10 * np.log10(power[10000:15000].mean() / power[20000:30000].mean()) == pytest.approx(6, abs=0.5)
    np.testing.assert_array_equal(unit.generate(10 * RATE), samples)


def test_babble_mixes_loud_and_quiet_talkers_equally():
    utterances = [tone(0.5, 10, 500), tone(0.5, 10000, 1500), tone(0.5, 0)]
    samples = babble(utterances, 30 * RATE, seed=0)
    power = np.abs(np.fft.rfft(samples)) ** 2
    assert len(samples) == 30 * RATE
    assert power[: len(power) // 4].sum() / power.sum() == pytest.approx(0.5, abs=0.15)
    np.testing.assert_array_equal(babble(utterances, 30 * RATE, seed=0), samples)
    assert not np.array_equal(babble(utterances, 30 * RATE, seed=1), samples)


def test_babble_needs_speech():
    with pytest.raises(InputError, match="not silent"):
        babble([tone(1, 0)], RATE, seed=0)
