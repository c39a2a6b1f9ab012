"""GMM supervectors, scaled so that their inner product is the KL kernel (Sun et al.)."""

from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.models.gmm import Accumulator, DiagGmm, MapSettings, adapt_means
from sv.settings import setting


@dataclass(frozen=True)
class SupervectorSettings(MapSettings):
    length_norm: bool = setting(False, "Subtract the UBM's own supervector, then scale to unit length")


def supervector(ubm: DiagGmm, frames: FloatArray, settings: SupervectorSettings) -> FloatArray:
    """The adapted means, each times sqrt(weight) over its standard deviation, end to end (eqs. 1 and 2)."""
    means = adapt_means(ubm, Accumulator(ubm).add(frames).stats(), settings)
    scale = np.sqrt(ubm.weights[:, None] / ubm.variances)
    if not settings.length_norm:
        return np.ravel(scale * means).astype(np.float32)
    offsets = np.ravel(scale * (means - ubm.means))
    return np.asarray(offsets / np.linalg.norm(offsets), np.float32)
