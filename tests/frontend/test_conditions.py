"""Simulated recording conditions."""

import numpy as np
import pytest
from scipy.signal import welch

from sv.frontend.conditions import EFFECTS, in_condition
from tests.frontend.signals import syllables


def loudness(samples):
    """In each of 20 equal parts."""
    return np.array([part.std() for part in np.array_split(samples, 20)])


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("effect", EFFECTS)
def test_every_effect_alters_the_speech_and_keeps_its_syllables(effect, rate):
    speech = np.float32(syllables(2.0, rate=rate) + np.random.default_rng(0).normal(0, 200, 2 * rate))
    outputs = [effect(speech, rate, np.random.default_rng(seed)) for seed in range(4)]
    assert min(np.corrcoef(loudness(out), loudness(speech))[0, 1] for out in outputs) > 0.6
    assert min(np.corrcoef(np.resize(out, len(speech)), speech)[0, 1] for out in outputs) < 0.999


def test_a_condition_does_the_same_to_any_audio_and_conditions_differ():
    first, second = np.random.default_rng(0).normal(0, 1000, (2, 16000)).astype(np.float32)

    def colour(samples, condition):
        levels = 10 * np.log10(welch(in_condition(samples, 16000, condition), nperseg=32)[1][1:7])
        return levels - levels.mean()

    colours = np.array([[colour(samples, condition) for condition in range(12)] for samples in (first, second)])
    assert np.abs(colours[0] - colours[1]).max() < 1.5  # Each level is a mean over 1,000 windows.
    assert colours[0].std(axis=0).mean() > 1.5
    assert np.array_equal(in_condition(first, 16000, 3), in_condition(first, 16000, 3))
