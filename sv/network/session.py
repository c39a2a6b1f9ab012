"""Running any ONNX model on the CPU, with the same result on every version of onnxruntime that we allow."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.network.files import all_nodes, one_line, optional_import

Shape = tuple[int | str | None, ...]  # An axis of free length has a name, or nothing.

_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"
_POOLS_CORRECTLY = 1, 29  # Earlier versions divide the last, partial window of an AveragePool by a whole window's size.


class Port(NamedTuple):
    """An input or output of a model."""

    name: str
    shape: Shape


def _with_pooling_mended(model: Path) -> bytes | None:
    """The model with each faulty AveragePool told not to count its absent padding, or None if no node is faulty."""
    onnx, is_mended = optional_import("onnx"), False
    proto = onnx.load(model, format="protobuf", load_external_data=False)
    for node in (node for node in all_nodes(proto) if node.op_type == "AveragePool"):
        values = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        if values.get("ceil_mode") and values.get("count_include_pad"):
            if any(values.get("pads", ())) or values.get("auto_pad", b"").startswith(b"SAME"):
                raise InputError("onnxruntime before 1.29 miscomputes its padded AveragePool; install a later one")
            next(each for each in node.attribute if each.name == "count_include_pad").i = 0
            is_mended = True
    return proto.SerializeToString() if is_mended else None


class Session:
    """A loaded model. It takes and gives float32, even if it works in float16.

    Attributes:
        metadata: What its exporter says about it.
    """

    def __init__(self, model: Path) -> None:
        runtime, self.model = optional_import("onnxruntime"), model
        runtime.disable_telemetry_events()  # For a program that imported it before we could set its variable.
        options = runtime.SessionOptions()
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "1").partition(",")[0] or 1)
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # It is planned anew, and kept, for every length of input.
        pools_correctly = tuple(map(int, runtime.__version__.split(".")[:2])) >= _POOLS_CORRECTLY
        with one_line(f"{model} is not a usable ONNX model"):
            if mended := None if pools_correctly else _with_pooling_mended(model):
                options.add_session_config_entry(_WEIGHTS_FOLDER, str(model.parent))
            self._session = runtime.InferenceSession(
                mended or str(model),
                options,
                providers=["CPUExecutionProvider"],
                disabled_optimizers=["Pad_Fusion"],  # It turns a Pad and a sound AveragePool into the faulty kind.
            )
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        self.inputs, self.outputs = ([Port(e.name, tuple(e.shape)) for e in ends] for ends in (inputs, outputs))
        self.metadata: Mapping[str, str] = self._session.get_modelmeta().custom_metadata_map
        self._types = [np.float16 if each.type == "tensor(float16)" else np.float32 for each in inputs]

    def run(self, *arrays: FloatArray) -> list[FloatArray]:
        """The outputs, given an array for each input."""
        feed = {
            port.name: np.ascontiguousarray(array, kind)
            for port, array, kind in zip(self.inputs, arrays, self._types, strict=True)
        }
        with one_line(f"{self.model} fails on input of shape {', '.join(str(array.shape) for array in arrays)}"):
            return [np.asarray(output, np.float32) for output in self._session.run(None, feed)]
