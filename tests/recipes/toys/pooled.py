"""A toy extractor on a UBM's frames."""

from dataclasses import dataclass

import numpy as np

from sv.settings import Settings, setting
from sv.system.extractors.base import UbmExtractor


@dataclass(frozen=True)
class PooledOptions(Settings):
    toy_power: float = setting(1.0, "Power of the deviations", stage=4)


class Pooled(UbmExtractor):
    Options = PooledOptions
    description = "Toy moments of the frames"
    folder_name = "pooled"

    def embed(self, frames):
        offset = frames.mean(axis=0) - self.ubm.weights @ self.ubm.means
        return np.concatenate([offset, frames.std(axis=0) ** self.options.toy_power]).astype(np.float32)
