"""The embedding of a pretrained speaker network."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sv.arrays import FloatArray
from sv.frontend.network_input import NetworkInput
from sv.network.conventions import NetworkSettings
from sv.network.files import HUB, MODEL_NAME, companions, find_model
from sv.network.runner import Network
from sv.settings import setting
from sv.system.extractors.base import Extractor
from sv.system.speech import Speech

DEFAULT_MODEL = f"{HUB}Wespeaker/wespeaker-voxceleb-resnet34/voxceleb_resnet34.onnx"


@dataclass(frozen=True)
class NetworkOptions(NetworkSettings):
    embedding_model: str = setting(DEFAULT_MODEL, f"FILE: an ONNX model, or {HUB}<owner>/<repository>/<file>", stage=1)


class Embedding(Extractor):
    Options = NetworkOptions
    folder_name = "embeddings"
    input_folder_name = "network"
    packages = ("onnx", "onnxruntime", "huggingface_hub")
    extra = "neural"
    is_searchable = True
    is_pretrained = True

    @classmethod
    def sample_rate(cls, options: Mapping[str, str]) -> int:
        return NetworkOptions.from_options(options).network_rate or super().sample_rate(options)

    @classmethod
    def check(cls, options: Mapping[str, str]) -> None:
        settings = NetworkOptions.from_options(options)
        Network(find_model(settings.embedding_model), settings)

    @property
    def _model_folder(self) -> str:
        return f"/{self._stream.folders['input']}/model"

    @cached_property
    def _model(self) -> Path:
        return self._files.path(f"{self._model_folder}/{MODEL_NAME}")

    def model_files(self) -> list[str]:
        return [f"{self._model_folder}/{name}" for name in (MODEL_NAME, *companions(self._model))]

    @cached_property
    def _network(self) -> Network:
        for name in self.model_files():
            self._files.path(name)  # Checks the seal.
        return Network(self._model, NetworkSettings.from_options(self._stream.options))

    @property
    def front_end(self) -> NetworkInput:
        return self._network.front_end

    def vector(self, speech: Speech) -> FloatArray:
        return self._network.embed(speech.features[self.front_end][0])
