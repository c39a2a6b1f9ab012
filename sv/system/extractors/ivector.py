"""The i-vector of an utterance."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from sv.arrays import FloatArray
from sv.io.kaldi.ivector_file import extractor_origin, read_extractor, write_extractor
from sv.io.origin import Origin
from sv.models.ivectors import IvectorExtractor, IvectorSettings, batches, utterance_stats
from sv.settings import Settings, recipe_setting
from sv.system.description import StreamDescription
from sv.system.extractors.base import Extractor, Place, UbmExtractor
from sv.system.files import Files


@dataclass(frozen=True)
class IvectorOptions(Settings):
    ivector_dim: int = recipe_setting(
        IvectorSettings, "ivector_dim", 4, "Dimension of the i-vectors, if the UBM allows"
    )
    ivector_iters: int = recipe_setting(IvectorSettings, "num_iters", 4)


@dataclass(eq=False)
class Ivector(UbmExtractor):
    Options = IvectorOptions
    description = "The i-vector of an utterance"
    folder_name = "ivectors"
    training_step = "steps/train_ivector_extractor.sh --ivector-dim={ivector-dim} --num-iters={ivector-iters}"

    model: IvectorExtractor

    def embed(self, frames: FloatArray) -> FloatArray:
        return next(self.embed_each([frames]))

    def embed_each(self, pieces: Iterable[FloatArray]) -> Iterator[FloatArray]:
        for batch in batches(utterance_stats(self.ubm, frames) for frames in pieces):
            yield from self.model.extract(np.stack(batch))

    def origin(self) -> Origin:
        return extractor_origin(self.model)

    @classmethod
    def model_files(cls, stream: StreamDescription, files: Files) -> list[str]:
        return [*super().model_files(stream, files), _model_file(stream)]

    @classmethod
    def load(cls, stream: StreamDescription, files: Files, **models: Any) -> Extractor:
        return super().load(stream, files, model=read_extractor(files.path(_model_file(stream))))

    def save(self, stream: StreamDescription, place: Place) -> None:
        super().save(stream, place)
        write_extractor(place(_model_file(stream)), self.model)


def _model_file(stream: StreamDescription) -> str:
    return f"{stream.folders['extractor']}/final.ie"
