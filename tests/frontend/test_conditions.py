"""Simulated recording conditions."""

import numpy as np
import pytest
from scipy.signal import correlate, welch

from sv.frontend.conditions import EFFECTS, in_condition
from tests.frontend.signals import syllables


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("effect", EFFECTS)
def test_every_effect_alters_the_speech_but_keeps_it_and_its_length(effect, rate):
    speech = syllables(1.0, rate=rate)
    outputs = [effect(speech, rate, np.random.default_rng(seed)) for seed in range(6)]
    likeness = [np.abs(correlate(out, speech)).max() / np.linalg.norm(out) / np.linalg.norm(speech) for out in outputs]
    assert {len(out) for out in outputs} == {len(speech)}
    assert 0.2 < min(likeness) < 0.999  # Noise of this length would have under 0.05.


def test_a_condition_does_the_same_to_any_audio_and_conditions_differ():
    first, second = np.random.default_rng(0).normal(0, 1000, (2, 16000)).astype(np.float32)

    def colour(samples, condition):
        levels = 10 * np.log10(welch(in_condition(samples, 16000, condition), nperseg=32)[1][1:7])
        return levels - levels.mean()

    colours = np.array([[colour(samples, condition) for condition in range(12)] for samples in (first, second)])
    assert np.abs(colours[0] - colours[1]).max() < 1.5  # Each level is a mean over 1,000 windows.
    assert colours[0].std(axis=0).mean() > 1.5
    assert np.array_equal(in_condition(first, 16000, 3), in_condition(first, 16000, 3))
