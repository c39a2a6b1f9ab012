"""The i-vector of an utterance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sv.arrays import FloatArray
from sv.io.kaldi.ivector_file import read_extractor
from sv.models.ivectors import IvectorExtractor, IvectorSettings, utterance_stats
from sv.settings import Settings, recipe_setting
from sv.system.extractors.base import UbmExtractor
from sv.system.speech import Speech


@dataclass(frozen=True)
class IvectorOptions(Settings):
    ivector_dim: int = recipe_setting(
        IvectorSettings, "ivector_dim", 4, "Dimension of the i-vectors, if the UBM allows"
    )
    ivector_iters: int = recipe_setting(IvectorSettings, "num_iters", 4)


class Ivector(UbmExtractor):
    Options = IvectorOptions
    folder_name = "ivectors"

    def model_files(self) -> list[str]:
        return [*super().model_files(), f"{self.folder}/final.ie"]

    @cached_property
    def _model(self) -> IvectorExtractor:
        return read_extractor(self._files.path(f"{self.folder}/final.ie"))

    def vector(self, speech: Speech) -> FloatArray:
        return np.ravel(self._model.extract(utterance_stats(self.ubm, self.frames(speech))[None]))
