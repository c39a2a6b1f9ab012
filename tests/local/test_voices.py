import numpy as np
import pytest

from corpus.voices import speak


def spectrum(samples):
    """The long-term spectrum in 16 bands, without its level."""
    power = np.abs(np.fft.rfft(samples.reshape(-1, 32) * np.hanning(32))[:, 1:]) ** 2
    bands = np.log(power.mean(axis=0))
    return bands - bands.mean()


def test_the_same_arguments_give_the_same_audio_and_another_take_does_not():
    first = speak("a", "m", 1, 2.0)
    assert np.array_equal(first, speak("a", "m", 1, 2.0))
    assert abs(np.corrcoef(first, speak("a", "m", 1, 2.0, take=1))[0, 1]) < 0.2


@pytest.mark.parametrize(("seconds", "rate"), [(0.01, 8000), (1.234, 8000), (3, 16000), (1, 44100)])
def test_samples_are_whole_numbers_of_the_length_asked_for(seconds, rate):
    samples = speak("a", "f", 1, seconds, rate=rate)
    assert samples.dtype == np.float32
    assert len(samples) == round(seconds * rate)
    assert np.array_equal(samples, samples.astype(np.int16))


def test_speech_is_broken_by_pauses():
    levels = 10 * np.log10((speak("a", "f", 1, 10.0).reshape(-1, 200) ** 2).mean(axis=1))
    assert 0.05 < np.mean(levels < levels.max() - 25) < 0.4


def test_speakers_differ_more_than_sessions_and_sessions_more_than_takes():
    def distance(**other):
        calls = [{"speaker": n, "gender": "m", "session": 1, "seconds": 20.0} for n in range(12)]
        changed = [call | {name: f"{value}{call['speaker']}" for name, value in other.items()} for call in calls]
        pairs = zip(calls, changed, strict=True)
        return np.mean([np.linalg.norm(spectrum(speak(**a)) - spectrum(speak(**b))) for a, b in pairs])

    assert distance(speaker="x") > distance(session="x") > distance(take="x")
