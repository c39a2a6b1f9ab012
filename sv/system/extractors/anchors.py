"""The speaker characterisation vector of an utterance: its score on each anchor model (Yang et al., eqs. 1 and 2)."""

from dataclasses import dataclass
from functools import cached_property

from sv.arrays import FloatArray
from sv.io.kaldi.models import read_means
from sv.io.kaldi.objects import read_matrix
from sv.models.anchors import AdaptedModels, LikelihoodSettings
from sv.models.whitening import apply_affine
from sv.settings import setting
from sv.system.extractors.base import BaselineOptions, UbmExtractor
from sv.system.speech import Speech


@dataclass(frozen=True)
class AnchorOptions(BaselineOptions):
    num_anchors: int = setting(88, "Anchors: the speakers with the most speech", minimum=3, stage=3)
    whiten_anchors: bool = setting(False, "Whiten the anchor vectors on the background", stage=3)
    anchor_role: str = setting("anchors", "The training utterances that make them", choices=("anchors", "mismatched"))


class Anchors(UbmExtractor):
    Options = AnchorOptions
    folder_name = "anchors"
    stage = 3
    is_searchable = True

    @property
    def _is_whitened(self) -> bool:
        return AnchorOptions.from_options(self._stream.options).whiten_anchors

    def model_files(self) -> list[str]:
        whitening = [f"{self.folder}/whitening.mat"] if self._is_whitened else []
        return [*super().model_files(), f"{self.folder}/anchors.ark", *whitening]

    @cached_property
    def _models(self) -> tuple[AdaptedModels, FloatArray | None]:
        means = read_means(self._files.table(f"{self.folder}/anchors"), self.ubm)
        models = AdaptedModels(self.ubm, means, LikelihoodSettings.from_options(self._stream.options))
        return models, read_matrix(self._files.path(f"{self.folder}/whitening.mat")) if self._is_whitened else None

    def vector(self, speech: Speech) -> FloatArray:
        models, whitening = self._models
        return apply_affine(whitening, models.characterise_pooled([self.frames(speech)]))
