import numpy as np
import pytest

from sv.errors import InputError
from sv.network.conventions import NetworkSettings
from sv.network.probe import check_probe, probe, probe_signal, probes_agree
from sv.network.runner import Network
from tests.network.models import reference_embeddings, reference_features, write_graph, write_network


def network_of(model, **settings):
    return Network(model, NetworkSettings(**settings))


def test_the_probe_is_the_plain_embedding_of_the_signal_that_stored_systems_heard(tmp_path):
    model, signal = write_network(tmp_path / "model.onnx"), probe_signal(16000)
    np.testing.assert_allclose(signal[[0, 2000, 20000, 36799]], [1.95, -2402.08, 108.84, 1925.19], atol=0.01)
    expected = reference_embeddings(model, [reference_features(signal[:n], "hamming", 1) for n in (9600, 36800)])
    assert probes_agree(probe(network_of(model, half_seconds=2.0)), expected)


def test_a_network_is_known_in_another_wrapping_and_others_are_refused(tmp_path):
    recorded = probe(network_of(model := write_network(tmp_path / "model.onnx")))
    copy = write_network(tmp_path / "copy.onnx", ("x", "y"), {"framework": "wespeaker"}, external=True)
    check_probe(network_of(copy, speech_only=False), recorded)
    other = write_network(tmp_path / "other.onnx", seed=1)
    for network in network_of(other), network_of(model, network_window="povey"), network_of(model, network_rate=8000):
        with pytest.raises(InputError, match="gives other embeddings here"):
            check_probe(network, recorded)
    assert not probes_agree(recorded[:, :50], recorded)
    assert not probes_agree(recorded, recorded * np.nan)


def test_a_system_without_a_record_runs_unless_it_was_built_with_swapped_axes(tmp_path):
    check_probe(network_of(write_network(tmp_path / "model.onnx")), None)
    nodes = [("ReduceMax", ["feats"], "embs", {"axes": [2], "keepdims": 0})]
    with pytest.raises(InputError, match="swapped"):
        check_probe(network_of(write_graph(tmp_path / "swapped.onnx", nodes, (1, 80, "frames"))), None)


@pytest.mark.speech
def test_a_real_network_computes_what_a_sound_onnxruntime_does(speech_data):
    """The first values that onnxruntime 1.32 gives with the model as it is. Processors differ by under 0.001."""
    expected = [[0.75, -1.077, 0.955, -0.501], [0.709, -0.533, 0.821, -0.657]]
    np.testing.assert_allclose(probe(network_of(speech_data / "models/campplus.onnx"))[:, :4], expected, atol=0.01)


@pytest.mark.speech
def test_the_probe_shows_faulty_pooling_in_a_real_network(tmp_path, speech_data):
    """Padding each pool's input with zeros to a whole window does what onnxruntime did before 1.29."""
    import onnx

    model = speech_data / "models/campplus.onnx"
    proto = onnx.load(model)
    proto.graph.initializer.append(onnx.numpy_helper.from_array(np.int64([0, 0, 0, 0, 0, 99]), "zeros"))
    for place, node in reversed(list(enumerate(proto.graph.node))):
        if node.op_type == "AveragePool":
            pad = onnx.helper.make_node("Pad", [node.input[0], "zeros"], [f"padded{place}"])
            node.input[0] = pad.output[0]
            next(each for each in node.attribute if each.name == "ceil_mode").i = 0
            proto.graph.node.insert(place, pad)
    onnx.save(proto, tmp_path / "faulty.onnx")
    right, faulty = probe(network_of(model)), probe(network_of(tmp_path / "faulty.onnx"))
    assert not any(probes_agree(faulty[[row]], right[[row]]) for row in (0, 1))
