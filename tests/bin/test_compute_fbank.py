import numpy as np
import pytest

from sv.frontend.fbank import FbankSettings, compute_fbank
from sv.io.kaldi.tables import read_arrays
from tests.frontend.signals import real_speech, syllables, tone, write_wavs
from tests.helpers import run
from tests.network.models import reference_features


@pytest.mark.kaldi
@pytest.mark.speech
@pytest.mark.parametrize(
    "options",
    [
        "--num-mel-bins=40 --htk-compat=true",
        "--use-energy=true --window-type=hamming --snip-edges=false --subtract-mean=true",
        "--use-energy=true --htk-compat=true --raw-energy=false --use-power=false --vtln-warp=0.9",
        "--use-log-fbank=false --high-freq=-400",
    ],
)
def test_equals_kaldi_on_real_speech(here, speech_data, options):
    wavs = write_wavs("wav.scp", real_speech(speech_data, 3) | {"zeros": tone(1, 0)})
    for tool, out in ("compute_fbank.py", "ours"), ("compute-fbank-feats", "theirs"):
        run(f"{tool} --sample-frequency=8000 --dither=0 {options} {wavs} ark:{out}")
    ours, theirs = dict(read_arrays("ark:ours")), dict(read_arrays("ark:theirs"))
    assert len(ours) == 4 and list(ours) == list(theirs)
    for key in ours:  # In float32, a bin 60 dB under a frame's loudest keeps about three digits.
        np.testing.assert_allclose(ours[key], theirs[key], atol=1e-2, rtol=1e-2 * ("log" in options), err_msg=key)


def test_equals_kaldi_native_fbank():
    samples = syllables(1, rate=16000)
    ours = compute_fbank(samples, FbankSettings(dither=0, num_mel_bins=80))
    np.testing.assert_allclose(ours, reference_features(samples, "povey", 1), atol=1e-2)
