from pathlib import Path

import numpy as np

from corpus.voices import speak
from sv.frontend.augment import NoisyCopier
from tests.frontend.signals import read_wav_table, white, write_wavs
from tests.helpers import refusal, run

NOISES = {"babble-0": np.round(white(5, 900)), "hvac-0": np.round(white(5, 900, seed=1))}


def test_both_kinds_come_from_one_reading_and_unlisted_audio_is_not_read(here):
    speech = speak("a", "m", 0, 2)
    wavs, noise = write_wavs("wav.scp", {"a": speech}), write_wavs("noise.scp", NOISES)
    Path("wav.scp").write_text(Path("wav.scp").read_text() + "b touch read |\n")
    Path("list").write_text("a\n")
    run("make_copies.py", "--kind=hvac,babble", f"--noise={noise}", "--utt-list=list", wavs, "ark:hvac", "ark:babble")
    for kind in "hvac", "babble":
        np.testing.assert_array_equal(
            read_wav_table(f"ark:{kind}")["a"][0], NoisyCopier(NOISES).copies(speech)(kind).samples
        )
    assert not Path("read").exists()


def test_each_kind_needs_an_output(here):
    assert "one output for each kind" in refusal("make_copies.py --kind=hvac,babble scp:wav.scp ark:both")
