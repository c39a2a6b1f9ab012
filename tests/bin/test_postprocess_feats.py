import numpy as np
import pytest

from sv.errors import InputError
from sv.frontend.postprocess import PostprocessSettings
from sv.io.kaldi.tables import open_writer, read_arrays
from sv.io.origin import origin_of
from tests.helpers import refusal, run

FRAMES = {"a": 200, "b": 7, "c": 60}


def write(wspecifier, arrays, origin=None):
    with open_writer(wspecifier, origin=origin) as write_entry:
        for key, array in arrays.items():
            write_entry(key, array.astype(np.float32))


@pytest.fixture(autouse=True)
def inputs(here):
    random = np.random.default_rng(0)
    write("ark:feats", {key: random.normal(5, 3, (count, 4)) for key, count in FRAMES.items()}, {"num-ceps": "4"})
    write("ark:vad", {key: np.arange(count) % 5 > 0 for key, count in FRAMES.items()})


@pytest.mark.kaldi
@pytest.mark.parametrize(("deltas", "cmvn"), [("", "--norm-vars=true"), ("--delta-window=3", "--norm-vars=false")])
def test_equals_kaldis_deltas_selection_and_normalisation(deltas, cmvn):
    run(f"postprocess_feats.py --rasta=false {deltas} {cmvn} --vad=ark:vad ark:feats ark:ours")
    run(f"add-deltas {deltas} ark:feats ark:- | select-voiced-frames ark:- ark:vad ark:voiced")
    run(f"compute-cmvn-stats ark:voiced ark:- | apply-cmvn {cmvn} ark:- ark:voiced ark:theirs")
    ours, theirs = dict(read_arrays("ark:ours")), dict(read_arrays("ark:theirs"))
    for key in FRAMES:
        np.testing.assert_allclose(ours[key], theirs[key], atol=1e-4)


@pytest.mark.kaldi
@pytest.mark.parametrize(
    "options",
    [
        "--norm-vars=false --center=true --cmn-window=300",
        "--norm-vars=true --center=true --cmn-window=31",
        "--norm-vars=true --cmn-window=40",
        "--norm-vars=false --cmn-window=50 --min-cmn-window=10",
    ],
)
def test_sliding_normalisation_equals_kaldis_and_comes_before_selection(options):
    run(f"postprocess_feats.py --rasta=false {options} --vad=ark:vad ark:feats ark:ours")
    run(f"add-deltas ark:feats ark:- | apply-cmvn-sliding {options} ark:- ark:all")
    run("select-voiced-frames ark:all ark:vad ark:k")
    ours, theirs = dict(read_arrays("ark:ours")), dict(read_arrays("ark:k"))
    for key in FRAMES:
        np.testing.assert_allclose(ours[key], theirs[key], atol=1e-5)  # A few roundings of float32 values up to 16.


def test_a_sliding_window_is_recorded_and_its_options_are_not_ignored():
    assert PostprocessSettings.from_options({}).origin() == "rasta0.98+deltas2x2+means+vars"
    assert PostprocessSettings(cmn_window=300, center=True).origin().endswith("+vars+window300centred")
    with pytest.raises(InputError, match="need --cmn-window"):
        PostprocessSettings(center=True)


def test_output_records_what_was_done():
    run("postprocess_feats.py --delta-order=1 --norm-vars=false ark:feats ark:out")
    assert origin_of("ark:out") == {"num-ceps": "4", "postprocess": "rasta0.98+deltas1x2+means"}
    assert dict(read_arrays("ark:out"))["a"].shape == (200, 8)


def test_utterance_without_speech_is_named_and_counted():
    write("ark:vad", {key: np.full(count, key != "b") for key, count in FRAMES.items()})
    assert "b (no speech)" in refusal("postprocess_feats.py --vad=ark:vad ark:feats ark:out")
    run("postprocess_feats.py --max-skipped=50 --vad=ark:vad ark:feats ark:out")
    assert list(dict(read_arrays("ark:out"))) == ["a", "c"]


@pytest.mark.parametrize(("frames", "message"), [(199, "a: 200 frames of features but 199"), (200, "no entry for b")])
def test_decisions_that_do_not_fit_are_an_error(frames, message):
    write("ark:vad", {"a": np.ones(frames)})
    assert message in refusal("postprocess_feats.py --max-skipped=100 --vad=ark:vad ark:feats ark:out")


def test_nan_is_refused_by_key():
    assert "odd" in refusal("postprocess_feats.py ark:- ark:out", input="odd [\n 1 2\n nan 4 ]\n")
