import numpy as np
import pytest

from corpus.voices import speak
from sv.errors import InputError, NoSpeechError
from sv.frontend.resample import resample
from sv.network.conventions import NetworkSettings
from sv.network.files import copy_model
from sv.network.hub import find_model
from sv.network.runner import Network
from tests.frontend.signals import syllables
from tests.frontend.sounds import machine_sounds
from tests.network.models import cosine, reference_embeddings, reference_features, write_graph, write_network

# The digital silence reaches the floor of the logarithm, where the scale of the samples shows.
VOICE = np.pad(speak("a", "f", 0, 2, rate=16000), (4000, 0))
SHERPA = {"sample_rate": "16000", "output_dim": "96"}
DESCRIBED = {"network_rate": 16000, "network_window": "hanning", "network_scale": "unit"}


def embed(model, samples=VOICE, rate=16000, **settings):
    network = Network(find_model(str(model)), NetworkSettings(**{"speech_only": False} | settings))
    return network.embed(network.front_end.listen(samples, rate)[0])


def assert_close(ours, theirs):
    """Rounding in float32 leaves under 1e-4 of an embedding's length. Another window or scale leaves over 1e-2."""
    assert np.linalg.norm(ours - theirs) < 1e-3 * np.linalg.norm(theirs)


@pytest.mark.parametrize(
    ("names", "metadata", "settings", "window", "scale"),
    [
        (("feats", "embs"), {}, {}, "hamming", 1),
        (("input_features", "last_hidden_state"), {}, {}, "hamming", 1),
        (("feature", "embedding"), {}, {}, "povey", 2**-15),
        (("feats", "embs"), SHERPA | {"framework": "wespeaker", "normalize_samples": "0"}, {}, "hamming", 1),
        (("x", "embedding"), SHERPA | {"framework": "3d-speaker", "normalize_samples": "1"}, {}, "povey", 2**-15),
        (("x", "y"), {}, DESCRIBED, "hanning", 2**-15),
    ],
)
def test_each_kind_of_export_gets_its_makers_features(tmp_path, names, metadata, settings, window, scale):
    model = write_network(tmp_path / "model.onnx", names, metadata)
    assert_close(embed(model, **settings), reference_embeddings(model, [reference_features(VOICE, window, scale)])[0])


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ({"names": ("x", "embedding")}, {}, "describe them with --network-rate, --network-window, --network-scale$"),
        ({"metadata": {"framework": "nemo"}}, {}, "made by nemo"),
        ({"shape": ("batch", "frames", "bins")}, {}, "describe them with --network-bins$"),
        ({}, {"network_bins": 40}, r"80\) does not fit --network-bins=40"),
        ({}, {"network_layout": "bins-frames"}, "does not fit --network-bins=80 --network-layout=bins-frames"),
        ({"shape": ("batch", 200, "bins")}, {}, "describe them with --network-bins$"),
        ({"names": ("x", "y"), "shape": (1, 80, 64)}, DESCRIBED, "describe them with --network-bins$"),
        ({"shape": (1, 80, 80)}, {}, "cannot tell which axis"),
    ],
)
def test_a_model_is_never_guessed_at(tmp_path, kind, settings, message):
    with pytest.raises(InputError, match=message):
        embed(write_network(tmp_path / "model.onnx", **kind), **settings)


WEIGHTS = np.random.default_rng(0).normal(size=(80, 16))


def write_projection(path, shape, bins_first, dtype=np.float32):
    nodes = [
        ("Transpose", ["feats"], "rows", {"perm": [0, 2, 1] if bins_first else [0, 1, 2]}),
        ("MatMul", ["rows", "weights"], "projected", {}),
        ("Relu", ["projected"], "rectified", {}),
        ("ReduceMean", ["rectified"], "embs", {"axes": [1], "keepdims": 0}),
    ]
    return write_graph(path, nodes, shape, dtype=dtype, weights=WEIGHTS.astype(dtype))


def projection_of(frames):
    """So many frames of the voice, and what that model is to give for them."""
    samples = VOICE[: 400 + (frames - 1) * 160]
    feats = reference_features(samples, "hamming", 1)
    return samples, np.maximum((feats - feats.mean(axis=0)) @ WEIGHTS, 0).mean(axis=0)


@pytest.mark.parametrize("bins_first", [False, True])
@pytest.mark.parametrize(
    ("axes", "frames", "settings"),
    [
        (("frames", 80), 150, {}),
        (("frames", 80), 80, {}),
        ((150, 80), 150, {}),
        ((100, 80), 100, {}),
        (("a", "b"), 150, {"network_bins": 80}),
        ((None, None), 80, {"network_bins": 80}),
        ((150, "bins"), 150, {"network_bins": 80}),
    ],
)
def test_the_bins_go_to_the_axis_that_takes_them(tmp_path, bins_first, axes, frames, settings):
    model = write_projection(tmp_path / "model.onnx", (1, *(axes[::-1] if bins_first else axes)), bins_first)
    samples, expected = projection_of(frames)
    assert_close(embed(model, samples, **settings), expected)


@pytest.mark.parametrize("layout", ["frames-bins", "bins-frames"])
def test_the_user_says_which_of_two_equal_axes_takes_the_bins(tmp_path, layout):
    model = write_projection(tmp_path / "model.onnx", (1, 80, 80), layout == "bins-frames")
    samples, expected = projection_of(80)
    assert_close(embed(model, samples, network_layout=layout), expected)


def test_a_model_that_runs_either_way_round_is_not_guessed_at(tmp_path):
    nodes = [("ReduceMax", ["feats"], "embs", {"axes": [1], "keepdims": 0})]
    with pytest.raises(InputError, match="cannot tell which axis"):
        embed(write_graph(tmp_path / "model.onnx", nodes, (1, "a", "b")), network_bins=80)


def test_a_model_may_work_in_float16(tmp_path):
    samples, expected = projection_of(150)
    ours = embed(write_projection(tmp_path / "model.onnx", (1, "frames", 80), False, np.float16), samples)
    assert ours.dtype == np.float32
    assert np.linalg.norm(ours - expected) < 1e-2 * np.linalg.norm(expected)  # A few roundings of 1e-3 each.


def test_a_model_with_a_fixed_number_of_frames_hears_all_of_a_longer_recording_and_repeats_a_shorter(tmp_path):
    model = write_network(tmp_path / "model.onnx", shape=("batch", 150, 80))
    feats = reference_features(VOICE, "hamming", 1)
    assert_close(embed(model), reference_embeddings(model, [feats[:150], feats[-150:]]).mean(axis=0))
    assert_close(embed(model, VOICE[: 400 + 74 * 160]), reference_embeddings(model, [np.tile(feats[:75], (2, 1))])[0])


def test_a_long_recording_goes_through_in_equal_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr("sv.network.runner._PIECE_FRAMES", 100)
    model, feats = write_network(tmp_path / "model.onnx"), reference_features(VOICE, "hamming", 1)
    assert_close(embed(model), reference_embeddings(model, np.array_split(feats, 3)).mean(axis=0))


def test_weights_beside_a_model_are_used_copied_with_it_and_missed(tmp_path):
    whole, split = write_network(tmp_path / "whole.onnx"), write_network(tmp_path / "split.onnx", external=True)
    copy_model(split, tmp_path / "copy")
    (tmp_path / "weights.data").unlink()
    assert_close(embed(tmp_path / "copy/final.onnx"), embed(whole))
    with pytest.raises(InputError, match=r"keeps its weights in weights\.data, which is not beside it"):
        embed(split)


def test_weights_may_be_links_as_in_the_hubs_cache(tmp_path):
    for folder in "blobs", "snapshot":
        (tmp_path / folder).mkdir()
    model = write_network(tmp_path / "blobs/model.onnx", external=True)
    for name in "model.onnx", "weights.data":
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{name}")
    assert_close(embed(tmp_path / "snapshot/model.onnx"), embed(model))


def test_sounds_and_levels_do_not_reach_the_network(tmp_path):
    model, voice = write_network(tmp_path / "model.onnx"), speak("a", "f", 0, 4)
    plain, other = (embed(model, samples, 8000, speech_only=True) for samples in (voice, speak("b", "f", 0, 4)))
    assert cosine(embed(model, voice / 30, 8000, speech_only=True), plain) > 0.999
    for sound in machine_sounds(1).values():
        heard = embed(model, np.concatenate([sound, voice]), 8000, speech_only=True)
        assert 1 - cosine(heard, plain) < (1 - cosine(other, plain)) / 4
        with pytest.raises(NoSpeechError):
            embed(model, sound, 8000, speech_only=True)


def test_with_both_bands_wideband_audio_gives_the_mean_with_its_telephone_band_and_telephone_audio_is_unchanged(here):
    time = np.arange(48000) / 16000
    hiss = np.random.default_rng(0).normal(0, 300, len(time)) * (np.sin(9 * time) > 0)
    wide = np.float32(syllables(rate=16000) + hiss)
    narrow = resample(resample(wide, 16000, 8000), 8000, 16000)
    model = write_network(here / "model.onnx", ("feature", "embedding"))

    def directions(both_bands):
        network = Network(model, NetworkSettings(both_bands=both_bands))
        vectors = np.array([network.embed(network.front_end.listen(each, 16000).values) for each in (wide, narrow)])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    plain, both = directions(False), directions(True)
    assert np.array_equal(both[1], plain[1])
    assert 1 - cosine(both[0], plain.mean(axis=0)) < (1 - cosine(plain[0], plain.mean(axis=0))) / 2


def test_two_bands_can_hear_half_of_the_frames_each(here):
    network = Network(write_network("model.onnx", ("feature", "embedding")), NetworkSettings(both_bands=True))
    feats = np.float32(np.random.default_rng(0).normal(size=(400, 80)) + np.sin(np.arange(400) / 9)[:, None] * 3)
    wide, narrow = (
        network.plain_embedding(feats[:200]),
        network.plain_embedding(network.front_end.narrowed(feats)[200:]),
    )
    expected = (wide / np.linalg.norm(wide) + narrow / np.linalg.norm(narrow)) / 2
    np.testing.assert_allclose(network.embed(feats, half_each=True), expected, atol=1e-6)
