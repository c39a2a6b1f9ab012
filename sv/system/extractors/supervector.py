"""The MAP supervector of an utterance (Sun et al., eqs. 1 and 2)."""

from dataclasses import dataclass

from sv.arrays import FloatArray
from sv.io.origin import Origin
from sv.models.gmm import MapSettings
from sv.models.supervectors import supervector
from sv.settings import Settings, recipe_setting
from sv.system.extractors.base import UbmExtractor


@dataclass(frozen=True)
class SupervectorOptions(Settings):
    relevance: float = recipe_setting(MapSettings, "relevance", 4, "Relevance factor of the supervectors")


class Supervector(UbmExtractor):
    Options = SupervectorOptions
    options: SupervectorOptions
    description = "The MAP supervector of an utterance"
    folder_name = "supervectors"
    is_bounded = True

    def embed(self, frames: FloatArray) -> FloatArray:
        return supervector(self.ubm, frames, MapSettings(self.options.relevance))

    def origin(self) -> Origin:
        return self.options.as_options()
