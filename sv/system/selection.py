"""Which of a system's scores a user asks for."""

import re
from dataclasses import dataclass

from sv.errors import InputError
from sv.scoring.outputs import Output
from sv.settings import Settings, setting
from sv.system.baseline import BASELINE
from sv.system.stream import Stream
from sv.system.system import System, TrainedModels, open_models


@dataclass(frozen=True)
class SelectionSettings(Settings):
    scores: str = setting("", "Another score than the main one, such as svm_raw; several, with commas; or all")

    @property
    def names(self) -> list[str]:
        return re.findall(r"[^\s,]+", self.scores)

    @property
    def is_several(self) -> bool:
        return self.names == ["all"] or "," in self.scores or len(self.names) > 1

    def select(self, system: TrainedModels) -> tuple[dict[str, Output], bool]:
        """The outputs that are asked for, and whether the GMM-UBM baseline is too."""
        has_baseline = isinstance(system, System) and "gmm-relevance" in system.description.options
        offered = [*[BASELINE] * has_baseline, *system.outputs]
        names = offered if self.names == ["all"] else self.names or [system.scores]
        if unknown := [name for name in names if name not in offered]:
            raise InputError(f"{system.files.folder} gives no score '{unknown[0]}'; it has {', '.join(offered)}")
        return {name: system.outputs[name] for name in names if name != BASELINE}, BASELINE in names


@dataclass(frozen=True)
class PartSettings(Settings):
    gender: str = setting("all", "Whose models to use, if they are gender-dependent", choices=("all", "f", "m"))

    def stream(self, folder: str, name: str) -> Stream:
        """One stream of an exported system, or of a run's `exp`."""
        streams = open_models(folder).part(self.gender).streams
        if name not in streams:
            raise InputError(f"{folder} has no stream '{name}'; it has {', '.join(streams)}")
        return streams[name]
