import numpy as np

from sv.frontend.wiener import wiener_filter
from tests.frontend.signals import read_wav_table, syllables, white, write_wavs
from tests.helpers import refusal, run


def test_writes_the_filtered_audio_at_8_khz(here):
    noisy = np.round(syllables(1) + white(1, 200))
    wavs = write_wavs("wav.scp", {"narrow": noisy, "wide": (syllables(1, rate=16000), 16000)})
    run("denoise_wav.py", wavs, "ark,scp:clean.ark,clean.scp")
    clean = read_wav_table("scp:clean.scp")
    np.testing.assert_allclose(clean["narrow"][0], wiener_filter(noisy), atol=0.51)
    assert [(len(samples), rate) for samples, rate in clean.values()] == [(8000, 8000)] * 2


def test_rate_below_8_khz_is_refused(here):
    assert "6000 Hz" in refusal("denoise_wav.py", write_wavs("wav.scp", {"low": (syllables(1), 6000)}), "ark:clean")
