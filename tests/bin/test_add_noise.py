import numpy as np
import pytest

from sv.frontend.noise import Noise, add_noise
from tests.frontend.signals import read_wav_table, syllables, white, write_wavs
from tests.helpers import refusal, run


def test_noise_follows_the_id_and_seed_and_not_the_order_of_either_table(here):
    speech = {key: syllables(1, seed) for seed, key in enumerate("dcba")}
    noises = {"second": np.round(white(3, 100, seed=1)), "first": np.round(white(3, 900))}
    noise, wavs = write_wavs("noise.scp", noises), write_wavs("wav.scp", speech)
    run("add_noise.py", "--snr=6,-2.5", "--seed=3", f"--noise={noise}", wavs, "ark:6", "ark:-2.5")
    for snr in 6, -2.5:
        noisy = read_wav_table(f"ark:{snr}")
        for key, samples in speech.items():
            expected = add_noise(samples, [Noise(noises["first"]), Noise(noises["second"])], snr, key, 3)
            np.testing.assert_allclose(noisy[key][0], expected, atol=0.51)


@pytest.mark.parametrize(("snr", "message"), [("15,6", "one output for each"), ("nan", "numbers"), ("6,", "numbers")])
def test_each_ratio_is_a_number_with_an_output(here, snr, message):
    assert message in refusal(f"add_noise.py --snr={snr} --noise=scp:noise.scp scp:wav.scp ark:noisy")


@pytest.mark.parametrize(
    ("noises", "message"),
    [
        ({}, "empty"),
        ({"hush": white(1, 0)}, "hush: the noise is silent"),
        ({"low": (white(1, 9), 4000)}, "low"),
    ],
)
def test_unusable_noise_is_an_error(here, noises, message):
    wavs = write_wavs("wav.scp", {"a": syllables(1)})
    assert message in refusal("add_noise.py", f"--noise={write_wavs('noise.scp', noises)}", wavs, "ark:noisy")


def test_wideband_audio_keeps_its_rate_and_gets_noise_in_its_whole_band(here):
    speech, noise = syllables(1, rate=16000), write_wavs("noise.scp", {"hiss": (white(6, 900), 16000)})
    wavs = write_wavs("wav.scp", {"a": (speech, 16000)})
    run("add_noise.py", "--sample-frequency=16000", f"--noise={noise}", wavs, "ark:o")
    noisy, rate = read_wav_table("ark:o")["a"]
    low, high = np.array_split(np.abs(np.fft.rfft(noisy - speech)), 2)
    assert rate == 16000 and high.mean() == pytest.approx(low.mean(), rel=0.1)


def test_noise_is_required(here):
    assert "--noise is required" in refusal("add_noise.py scp:wav.scp ark:noisy")
