"""A tiny speaker network with random weights, and an independent way to run any network."""

import numpy as np

from sv.network.files import optional_import

DIM = 96


def write_network(path, names=("feats", "embs"), metadata=None, shape=("batch", "frames", 80), external=False, seed=0):
    """The mean over frames of a rectified projection, less its own mean. The default names are WeSpeaker's."""
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    weights = np.random.default_rng(seed).normal(size=(shape[2] if isinstance(shape[2], int) else 80, DIM))
    weights -= weights.mean(axis=0)  # Deaf to the loudness of a frame, which says little about the speaker.
    nodes = [
        helper.make_node("MatMul", [names[0], "weights"], ["projected"]),
        helper.make_node("Relu", ["projected"], ["rectified"]),
        helper.make_node("ReduceMean", ["rectified"], ["pooled"], axes=[1], keepdims=0),
        helper.make_node("ReduceMean", ["pooled"], ["mean"], axes=[1]),
        helper.make_node("Sub", ["pooled", "mean"], [names[1]]),
    ]
    ends = [
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, s)]
        for n, s in zip(names, (shape, ["batch", DIM]), strict=True)
    ]
    graph = helper.make_graph(nodes, "tiny", *ends, [numpy_helper.from_array(np.float32(weights), "weights")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8)
    helper.set_model_props(model, metadata or {})
    onnx.save(model, str(path), save_as_external_data=external, location="weights.data")
    return path


def write_graph(path, nodes, shape, names=("feats", "embs"), dtype=np.float32, **weights):
    """A model of these nodes, each an operator with its inputs, its output and its attributes."""
    import onnx
    from onnx import helper, numpy_helper

    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    graph = helper.make_graph(
        [helper.make_node(operator, inputs, [output], **attributes) for operator, inputs, output, attributes in nodes],
        "tiny",
        [helper.make_tensor_value_info(names[0], kind, shape)],
        [helper.make_tensor_value_info(names[1], kind, None)],
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8), str(path))
    return path


def reference_features(samples, window, scale, rate=16000):
    """As the makers' own scripts compute them, but for the subtraction of the mean."""
    import kaldi_native_fbank as knf

    options = knf.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.frame_opts.samp_freq = 0, window, rate
    options.mel_opts.num_bins = 80
    fbank = knf.OnlineFbank(options)
    fbank.accept_waveform(rate, (samples * scale).tolist())
    fbank.input_finished()
    return np.array([fbank.get_frame(frame) for frame in range(fbank.num_frames_ready)])


def reference_embeddings(model, utterances):
    """Of each utterance's features."""
    onnxruntime = optional_import("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(model), options)
    name = session.get_inputs()[0].name
    return np.array([session.run(None, {name: (feats - feats.mean(axis=0))[None]})[0][0] for feats in utterances])


def cosine(a, b):
    return np.vecdot(a, b) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)
