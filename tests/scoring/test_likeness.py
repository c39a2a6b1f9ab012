"""Telling whether two speakers were recorded alike."""

import numpy as np
import pytest
from scipy.signal import fftconvolve

from corpus.voices import speak
from sv.frontend.resample import resample
from sv.scoring.likeness import colour_and_dynamics, likeness, mean_conditions

FLAT = [np.zeros(257), np.zeros(4)]


def test_the_worst_measure_decides():
    assert likeness(FLAT, FLAT) == 1
    half_as_dynamic = [np.full(257, 0.1), np.array([1.2**0.5, 0, 0, 0])]
    assert likeness(FLAT, half_as_dynamic) == pytest.approx(0.25)


def test_varied_speech_is_no_evidence_about_a_few_sounds():
    varied, few = ([*FLAT, np.array(shares) / 0.25**0.5] for shares in ([0.25] * 4, [1, 0, 0, 0]))
    assert likeness(few, varied) == 0 and likeness(few, few) == 1
    assert likeness(few, [*FLAT, np.array([0, 2, 0, 0])]) == 0


def test_an_echo_is_another_colour_and_clipping_other_dynamics_but_the_sample_rate_is_neither():
    speech = speak("fay", "f", 0, 6)
    echo = np.zeros(200)
    echo[[0, 20, 45, 70]] = 1, 0.9, -0.9, 0.8
    plain = colour_and_dynamics(speech, 8000)
    assert likeness(plain, colour_and_dynamics(resample(speech, 8000, 16000), 16000)) > 0.5
    assert likeness(plain, colour_and_dynamics(fftconvolve(speech, echo), 8000)) < 0.1
    assert likeness(plain, colour_and_dynamics(np.clip(30 * speech, -3000, 3000), 8000)) == 0


@pytest.mark.parametrize("samples", [np.ones(10), np.zeros(9000)])
def test_the_shortest_and_the_steadiest_audio_have_finite_conditions(samples):
    assert all(np.isfinite(each).all() for each in colour_and_dynamics(samples, 8000))


def test_recordings_count_by_their_length_and_one_unknown_makes_all_unknown():
    loud = [np.ones(257), np.ones(4)]
    assert mean_conditions([(1, FLAT), (3, loud)])[1].tolist() == [0.75] * 4
    unknown = mean_conditions([(1, ()), (3, loud)])
    assert not unknown and likeness(unknown, loud) == likeness(loud, unknown) == 0
