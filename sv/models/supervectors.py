"""GMM supervectors, scaled so that their inner product is the KL kernel (Sun et al.)."""

import numpy as np

from sv.arrays import FloatArray
from sv.models.gmm import Accumulator, DiagGmm, MapSettings, adapt_means


def supervector(ubm: DiagGmm, frames: FloatArray, settings: MapSettings) -> FloatArray:
    """The adapted means, each times sqrt(weight) over its standard deviation, end to end (eqs. 1 and 2)."""
    means = adapt_means(ubm, Accumulator(ubm).add(frames).stats(), settings)
    return np.ravel(np.sqrt(ubm.weights[:, None] / ubm.variances) * means).astype(np.float32)
