import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly
from sklearn.metrics.pairwise import cosine_similarity

from corpus.voices import speak
from sv.frontend import voicing
from sv.frontend.noise import Noise, add_noise
from sv.frontend.noise_sources import Hvac
from sv.frontend.speech import VOWEL_LEVEL, find_speech
from sv.frontend.voicing import measure_voicing
from tests.frontend.signals import RATE, decibels, real_speech, syllables, tone, white
from tests.frontend.sounds import bang, machine_sounds

SOUNDS = machine_sounds(24) | {"rain": white(2, 3000), "bang": bang()}


def kept(samples, rate=RATE):
    return find_speech(samples.astype(np.float32), rate).mask(len(samples))


@pytest.mark.parametrize("name", SOUNDS)
def test_a_sound_is_not_speech_alone_nor_before_nor_after_speech(name):
    sound, speech = SOUNDS[name], np.r_[white(0.2, 30), speak(name, "fm"[len(name) % 2], 0, 3), white(0.2, 30)]
    assert not kept(sound).any()
    before, during, after = np.split(kept(np.r_[sound, speech, sound]), np.cumsum([len(sound), len(speech)]))
    audible = np.abs(sound) > 100
    assert (before & audible).sum() + (after & audible).sum() < 100 and during.mean() > 0.75


@pytest.mark.parametrize("hertz", [70, 120, 250, 400, 500])
def test_pitch_is_that_of_the_harmonics(hertz):
    burst = sum(tone(0.4, 3000 / n, n * hertz) for n in range(1, 3500 // hertz))
    measured = measure_voicing(np.pad(burst, 4096), RATE)
    assert measured.pitch[36:52] == pytest.approx(hertz, rel=0.01)
    assert 10 * np.log10(measured.power[36:52].mean() * 32768**2) == pytest.approx(decibels(burst), abs=3)


@pytest.mark.parametrize("count", [1, 2, 3, 16, 17, 65, 200])
def test_likeness_is_the_highest_cosine_from_2_to_64_steps_away(count):
    fine = np.random.default_rng(count).normal(size=(count, 20)).astype(np.float32)
    apart = np.abs(np.arange(count)[:, None] - np.arange(count))
    expected = cosine_similarity(fine).max(axis=1, where=(apart >= 2) & (apart <= 64), initial=0)
    np.testing.assert_allclose(voicing._likeness(fine), expected, atol=1e-6)


def test_measures_do_not_depend_on_the_block_size(monkeypatch):
    samples = speak("a", "f", 0, 8) + tone(8, 300, 120)
    whole = measure_voicing(samples, RATE)
    monkeypatch.setattr(voicing, "_BLOCK_STEPS", 100)
    np.testing.assert_allclose(measure_voicing(samples, RATE), whole, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("rate", [6000, 8000, 11025, 16000, 44100])
def test_the_same_stretch_and_level_are_found_at_any_rate(rate):
    samples = resample_poly(np.r_[tone(1, 5000), white(0.3, 10), syllables(3)] / 8, rate, RATE).astype(np.float32) + 500
    speech = find_speech(samples, rate)
    np.testing.assert_allclose(speech.bounds / rate, [[1.3, 4.3]], atol=0.1)
    cut = speech.cut(samples)
    # The syllables fill half of the time.
    assert decibels(cut) + 3 - 20 * np.log10(32768) == pytest.approx(VOWEL_LEVEL, abs=1) and abs(cut.mean()) < 0.01


def test_speech_over_a_hum_is_found_and_the_hum_alone_is_not():
    hum = sum(tone(4, 1200 / n, 100 * n) for n in range(1, 12)) + white(4, 100)
    assert kept(speak("a", "f", 0, 4) + hum).mean() > 0.9 and not kept(hum).any()


@pytest.mark.parametrize("seed", range(8))
def test_speech_6_db_above_steady_noise_is_found(seed):
    speech = speak(seed, "fm"[seed % 2], 0, 4)
    assert kept(add_noise(speech, [Noise(Hvac.draw("test", seed).generate(4 * RATE))], 6, "a")).mean() > 0.8


@pytest.mark.parametrize("length", [0, 1, 127, 128, 600, 5000])
@pytest.mark.parametrize("value", [0, 32767])
def test_a_constant_is_not_speech_however_short(length, value):
    samples = np.full(length, value, np.float32)
    assert not len(find_speech(samples, RATE).cut(samples))


@pytest.mark.speech
def test_real_speech_is_kept_and_most_real_sounds_are_not(speech_data):
    assert np.mean([kept(samples).mean() for samples in real_speech(speech_data, 40).values()]) > 0.9
    clips = [32768 * soundfile.read(path)[0] for path in sorted(speech_data.glob("sounds/*.flac"))]
    assert np.mean([not kept(clip).any() for clip in clips]) >= 0.7
    assert not any(kept(32768 * soundfile.read(path)[0]).any() for path in speech_data.glob("noise/*.flac"))
