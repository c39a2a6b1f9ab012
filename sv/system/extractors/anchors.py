"""The speaker characterisation vector of an utterance: its score on each anchor model (Yang et al., eqs. 1 and 2)."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sv.arrays import FloatArray
from sv.io.kaldi.objects import read_matrix, write_matrix
from sv.io.kaldi.tables import open_writer, read_arrays
from sv.models.anchors import LikelihoodSettings, Models, anchor_models
from sv.models.gmm import ScopeSettings
from sv.models.whitening import apply_affine
from sv.settings import recipe_setting, setting
from sv.system.description import StreamDescription
from sv.system.extractors.base import BaselineOptions, Extractor, Place, UbmExtractor
from sv.system.files import Files


@dataclass(frozen=True)
class AnchorOptions(BaselineOptions):
    num_anchors: int = setting(88, "Anchors: the speakers with the most speech", minimum=3, stage=3)
    anchor_map: str = recipe_setting(ScopeSettings, "map", 3, "Adapt the anchors' means, or weights and variances too")
    whiten_anchors: bool = setting(False, "Whiten the anchor vectors on the background", stage=3)
    anchor_role: str = setting("anchors", "The training utterances that make them", choices=("anchors", "mismatched"))


@dataclass(eq=False)
class Anchors(UbmExtractor):
    """`matrices` has what `adapt_to` gave for each anchor, under its speaker. `whitening` is an affine transform."""

    Options = AnchorOptions
    description = "The speaker characterisation vector of an utterance"
    folder_name = "anchors"
    stage = 3
    is_searchable = True

    options: AnchorOptions
    matrices: Mapping[str, FloatArray]
    whitening: FloatArray | None = None

    @cached_property
    def _models(self) -> Models:
        matrices = np.stack([self.matrices[speaker] for speaker in sorted(self.matrices)])
        return anchor_models(self.ubm, matrices, LikelihoodSettings(self.options.top_c))

    def embed(self, frames: FloatArray) -> FloatArray:
        return apply_affine(self.whitening, self._models.characterise_pooled([frames]))

    @classmethod
    def model_files(cls, stream: StreamDescription, files: Files) -> list[str]:
        names = [f"{stream.folders['extractor']}/anchors.ark"]
        if AnchorOptions.from_options(stream.options).whiten_anchors:
            names.append(f"{stream.folders['extractor']}/whitening.mat")
        return [*super().model_files(stream, files), *names]

    @classmethod
    def load(cls, stream: StreamDescription, files: Files, **models: Any) -> Extractor:
        folder = stream.folders["extractor"]
        models["matrices"] = dict(read_arrays(files.table(f"{folder}/anchors"), ndim=2))
        if AnchorOptions.from_options(stream.options).whiten_anchors:
            models["whitening"] = read_matrix(files.path(f"{folder}/whitening.mat"))
        return super().load(stream, files, **models)

    def save(self, stream: StreamDescription, place: Place) -> None:
        super().save(stream, place)
        folder = stream.folders["extractor"]
        with open_writer(f"ark:{place(f'{folder}/anchors.ark')}") as write:
            for speaker, matrix in self.matrices.items():
                write(speaker, matrix)
        if self.whitening is not None:
            write_matrix(place(f"{folder}/whitening.mat"), self.whitening)
