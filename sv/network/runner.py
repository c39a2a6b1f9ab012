"""Running a speaker network with onnxruntime."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError, NoSpeechError, UnusableError
from sv.io.kaldi.objects import located
from sv.io.origin import Origin, fingerprint
from sv.models.cosine import duration_length
from sv.network.conventions import NetworkSettings, network_input
from sv.network.files import companions, optional_import
from sv.settings import format_value

_PIECE_FRAMES = 6000  # A minute. The network's memory grows with what it hears at once.
_MIN_FRAMES = 25  # Fewer are repeated up to this, so that something is left after a network's strides.


@contextmanager
def _one_line(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # onnxruntime's errors have no other base in common.
        raise InputError(f"{what}: {' '.join(str(error).split()).rpartition(' : ')[2][:300]}") from None


class Network:
    """A model from features, (batch, frames, mel bins), to embeddings, (batch, dimension).

    Attributes:
        front_end: Makes the features that it takes.
    """

    def __init__(self, model: Path, settings: NetworkSettings) -> None:
        runtime, self._model = optional_import("onnxruntime"), model
        self._half_seconds = settings.half_seconds
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "1").partition(",")[0] or 1)
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # It is planned anew, and kept, for every length of input.
        with _one_line(f"{model} is not a usable ONNX model"):
            self._session = runtime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 3 or len(outputs) != 1:
            found = ", ".join(f"{each.name} {each.shape}" for each in inputs)
            raise InputError(
                f"{model} is not a speaker network that can be run here, with one input, (batch, frames, mel bins), "
                f"and one output: it takes {found}, and gives {', '.join(each.name for each in outputs)}"
            )
        self._input, shape = inputs[0].name, inputs[0].shape
        self._fixed_frames = shape[1] if isinstance(shape[1], int) else 0
        with located(model):
            metadata = self._session.get_modelmeta().custom_metadata_map
            self.front_end = network_input((self._input, outputs[0].name), shape, metadata, settings)

    def origin(self) -> Origin:
        """What two sets of embeddings must agree on to be comparable."""
        files = [self._model, *(self._model.parent / name for name in companions(self._model))]
        return {
            "network": "+".join(fingerprint(file)[:12] for file in files[:3]),
            "window": self.front_end.fbank.window_type,
            "rate": str(self.front_end.fbank.rate),
            "half-seconds": format_value(self._half_seconds),
        }

    def _pieces(self, feats: FloatArray) -> list[FloatArray]:
        """Of equal length. Those of a model that takes a fixed number of frames overlap."""
        size = self._fixed_frames or _PIECE_FRAMES
        count = -(-len(feats) // size)
        if len(feats) < (least := self._fixed_frames or _MIN_FRAMES):
            return [np.resize(feats, (least, feats.shape[1]))]
        if not self._fixed_frames:
            return np.array_split(feats, count)
        return [feats[start : start + size] for start in np.linspace(0, len(feats) - size, count, dtype=int)]

    def _run(self, feats: FloatArray) -> FloatArray:
        with _one_line(f"{self._model} fails on {len(feats)} frames"):
            (output,) = self._session.run(None, {self._input: (feats - feats.mean(axis=0))[None]})
        if output.size != output.shape[-1] or output.size < 2:
            raise InputError(f"{self._model} gives an array of shape {output.shape}, not one embedding")
        return np.asarray(output, np.float32).ravel()

    def embed(self, feats: FloatArray) -> FloatArray:
        """The embedding of what `front_end` heard. That of a long recording is the mean over its pieces."""
        if not len(feats):
            raise NoSpeechError("no speech")
        embedding: FloatArray = np.mean([self._run(piece) for piece in self._pieces(feats)], axis=0)
        if not (np.isfinite(embedding).all() and embedding.any()):
            raise UnusableError("the network gives it no embedding")
        seconds = len(feats) * self.front_end.shift_seconds
        return duration_length(embedding, seconds, self._half_seconds) if self._half_seconds else embedding
