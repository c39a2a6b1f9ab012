"""The embedding of a pretrained speaker network."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sv.arrays import FloatArray
from sv.frontend.network_input import NetworkInput
from sv.io.kaldi.objects import read_matrix, write_matrix
from sv.io.origin import Origin
from sv.network.conventions import NetworkSettings
from sv.network.files import MODEL_NAME, companions, copy_model
from sv.network.hub import CAMPPLUS, HUB, find_model, open_campplus
from sv.network.probe import check_probe, probe
from sv.network.runner import Network
from sv.settings import setting
from sv.system.description import StreamDescription
from sv.system.extractors.base import Extractor, Place
from sv.system.files import PROBE, Files, SealedFiles


@dataclass(frozen=True)
class NetworkOptions(NetworkSettings):
    embedding_model: str = setting(
        CAMPPLUS.address, f"FILE: an ONNX model, or {HUB}<owner>/<repository>/<file>", stage=1
    )


def _in_model_folder(stream: StreamDescription, name: str) -> str:
    return f"/{stream.folders['input']}/model/{name}"


@dataclass(eq=False)
class Embedding(Extractor):
    """The network is opened when it is first needed.

    Attributes:
        model: An ONNX file. Without one it is CAM++, which its system then holds no copy of.
        recorded: What `probe` gave where its system was built.
        must_check: Whether it comes from a stored system, and may run only if it still computes the same.
    """

    Options = NetworkOptions
    description = "The embedding of a pretrained speaker network"
    folder_name = "embeddings"
    input_folder_name = "network"
    packages = ("onnx", "onnxruntime", "huggingface_hub")
    extra = "neural"
    is_searchable = True
    is_pretrained = True

    options: NetworkSettings
    model: Path | None = None
    recorded: FloatArray | None = field(default=None, compare=False)  # Its last bits vary by processor.
    must_check: bool = field(default=False, compare=False)

    @cached_property
    def network(self) -> Network:
        if self.model is None:
            return open_campplus(self.options)
        network = Network(self.model, self.options)
        if self.must_check:
            check_probe(network, self.recorded)
        return network

    @property
    def front_end(self) -> NetworkInput:
        return self.network.front_end

    def embed(self, frames: FloatArray) -> FloatArray:
        return self.network.embed(frames)

    def origin(self) -> Origin:
        return self.network.origin()

    @classmethod
    def sample_rate(cls, options: Mapping[str, str]) -> int:
        return NetworkOptions.from_options(options).network_rate or super().sample_rate(options)

    @classmethod
    def check(cls, options: Mapping[str, str]) -> None:
        settings = NetworkOptions.from_options(options)
        Network(find_model(settings.embedding_model), settings)

    @classmethod
    def fetch(cls, options: Mapping[str, str], folder: Path) -> None:
        settings, models = NetworkOptions.from_options(options), folder / "model"
        copy_model(find_model(settings.embedding_model), models)
        write_matrix(models / PROBE, probe(Network(models / MODEL_NAME, settings)))

    @classmethod
    def model_files(cls, stream: StreamDescription, files: Files) -> list[str]:
        model = files.path(_in_model_folder(stream, MODEL_NAME))
        return [_in_model_folder(stream, name) for name in (MODEL_NAME, *companions(model))]

    @classmethod
    def load(cls, stream: StreamDescription, files: Files) -> Extractor:
        settings = NetworkSettings.from_options(stream.options)
        if isinstance(files, SealedFiles) and not files.has(_in_model_folder(stream, MODEL_NAME)):
            return cls(settings)
        model, *_ = map(files.path, cls.model_files(stream, files))  # Each is checked against its seal.
        record = _in_model_folder(stream, PROBE)
        recorded = read_matrix(files.path(record)) if files.has(record) else None
        must_check = recorded is not None or isinstance(files, SealedFiles)
        return cls(settings, model, recorded, must_check)

    def save(self, stream: StreamDescription, place: Place) -> None:
        if self.model is None:
            return
        shutil.copyfile(self.model, place(_in_model_folder(stream, MODEL_NAME)))
        for name in companions(self.model):
            shutil.copyfile(self.model.parent / name, place(_in_model_folder(stream, name)))
        recorded = probe(self.network) if self.recorded is None else self.recorded
        write_matrix(place(_in_model_folder(stream, PROBE)), recorded)
