"""Guessing which unlabelled recordings are of one person, so that nobody serves as their own impostor."""

import numpy as np

from sv.arrays import FloatArray, IntArray

_SAME_VOICE = 2.0  # Two recordings of one person score 2.5 to 4 deviations above the rest.


def group_voices(scores: FloatArray) -> IntArray:
    """A group for each recording, from the score of each one's model on each, (recordings, recordings).

    The scores need no calibration: each counts by how far it stands out from its row and its column.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    others = ~np.eye(len(scores), dtype=bool)
    symmetric = (scores + scores.T) / 2
    means = symmetric.mean(axis=1, where=others)
    excess = (symmetric - means - means[:, None] + means.mean())[np.triu_indices(len(scores), 1)]
    tree = linkage(excess.max() - excess, "average")
    return np.asarray(fcluster(tree, excess.max() - _SAME_VOICE * excess.std(), "distance"))
