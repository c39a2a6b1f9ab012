"""The MAP supervector of an utterance (Sun et al., eqs. 1 and 2)."""

from dataclasses import dataclass

from sv.arrays import FloatArray
from sv.models.gmm import MapSettings
from sv.models.supervectors import supervector
from sv.settings import Settings, recipe_setting
from sv.system.extractors.base import UbmExtractor
from sv.system.speech import Speech


@dataclass(frozen=True)
class SupervectorOptions(Settings):
    relevance: float = recipe_setting(MapSettings, "relevance", 4, "Relevance factor of the supervectors")


class Supervector(UbmExtractor):
    Options = SupervectorOptions
    folder_name = "supervectors"
    is_bounded = True

    def vector(self, speech: Speech) -> FloatArray:
        return supervector(self.ubm, self.frames(speech), MapSettings.from_options(self._stream.options))
