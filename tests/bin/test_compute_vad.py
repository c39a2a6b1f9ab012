import numpy as np
import pytest

from sv.io.kaldi.tables import read_arrays
from tests.frontend.signals import is_syllable, syllables, white, write_wavs
from tests.helpers import attempt, run


@pytest.fixture(autouse=True)
def inputs(here):
    write_wavs("wav.scp", {"faint": white(5, 20), "speech": syllables()})
    (here / "mfcc.conf").write_text("--sample-frequency=8000\n--frame-shift=12.5\n--snip-edges=false\n")


def test_marks_speech_and_names_an_utterance_without_any():
    result = attempt("compute_vad.py --config=mfcc.conf scp:wav.scp ark,t:vad")
    assert result.returncode == 0 and "No speech in faint" in result.stderr
    vad = dict(read_arrays("ark:vad"))
    assert vad["faint"].tolist() == [0] * 400
    assert np.mean(vad["speech"] == is_syllable(0.0125 * (np.arange(240) + 0.5))) > 0.92


@pytest.mark.kaldi
def test_kaldi_selects_its_own_frames_with_our_decisions():
    run("compute_vad.py --config=mfcc.conf scp:wav.scp ark:vad")
    run("compute-mfcc-feats --config=mfcc.conf scp:wav.scp ark:- | select-voiced-frames ark:- ark:vad ark:voiced")
    assert len(dict(read_arrays("ark:voiced"))["speech"]) == dict(read_arrays("ark:vad"))["speech"].sum()
