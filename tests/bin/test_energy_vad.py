"""compute_vad.py under Kaldi's options."""

from pathlib import Path

import numpy as np
import pytest

from sv.io.kaldi.tables import open_writer, read_arrays
from tests.frontend.signals import syllables, write_wavs
from tests.helpers import refusal, run

pytestmark = pytest.mark.usefixtures("here")


def decisions(name):
    return {key: vector.tolist() for key, vector in read_arrays(f"ark:{name}")}


def test_a_worked_example_from_a_pipe():
    """The mean is 10, so the default threshold is 10, which a frame must exceed."""
    assert run("compute_vad.py --energy-vad ark:- ark,t:-", input="a [\n 0\n 10\n 11\n 19 ]\n") == "a  [ 0 0 1 1 ]\n"
    assert "empty" in refusal("compute_vad.py --energy-vad ark:- ark,t:-", input="")


@pytest.mark.kaldi
@pytest.mark.parametrize(
    "config",
    [
        "--vad-energy-mean-scale=0.5",
        "--vad-energy-threshold=5.5 --vad-energy-mean-scale=0.5 --vad-proportion-threshold=0.12 --vad-frames-context=2",
        "--vad-frames-context=12 --vad-energy-mean-scale=0 --vad-energy-threshold=9 --omit-unvoiced-utts=true",
    ],
)
def test_equals_kaldis_compute_vad(config):
    Path("vad.conf").write_text(config.replace(" ", "\n"))
    random = np.random.default_rng(0)
    with open_writer("ark,scp:feats.ark,feats.scp") as write:
        for key, (mean, frames) in {"a": (10, 3000), "b": (10, 1), "c": (12, 4), "quiet": (-20, 50)}.items():
            write(key, random.normal(mean, 4, (frames, 3)).astype(np.float32))
    run("compute_vad.py --config=vad.conf scp:feats.scp ark:ours")
    run("compute-vad --config=vad.conf scp:feats.scp ark:theirs")
    assert decisions("ours") == decisions("theirs")


@pytest.mark.kaldi
def test_from_audio_it_equals_kaldis_mfccs_and_vad():
    write_wavs("wav.scp", {"speech": syllables()})
    mfcc, vad = "--sample-frequency=8000 --dither=0", "--vad-energy-threshold=9"
    run(f"compute_vad.py {mfcc} {vad} scp:wav.scp ark:ours")
    run(f"compute-mfcc-feats {mfcc} scp:wav.scp ark:- | compute-vad {vad} ark:- ark:theirs")
    assert decisions("ours") == decisions("theirs")
    assert 0 < np.mean(decisions("ours")["speech"]) < 1
