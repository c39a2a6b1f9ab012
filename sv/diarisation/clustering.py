"""Grouping windows by voice, without a model of the vectors.

Two clusters are as far apart as the squared distance between their means, over the variance within clusters. Both come
from products of windows that share no audio, so they are unbiased however few windows a cluster has.
"""

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.models.cosine import on_sphere

_GROUP, _FIRST_CLUSTERS, _LEAST_WINDOWS = 400, 10, 5  # Each group of windows is first cut into so many clusters.
_MAX_REASSIGNED = 40  # More clusters than this are only merged, which is far quicker.
_CENTRING = 0.7  # All of the mean would leave nothing of a voice that fills the recording.
_NEIGHBOURS, _MAY_SHARE = 2, 20  # Windows this far apart in the list may overlap, and by more frames than this.
_ENOUGH_SECONDS = 30  # More speech gives no more certainty, or a long recording would split every voice by its moods.
_REMEMBERED = 1000  # A repeat is sought among so many earlier windows.
_TINY = 1e-4


class Windows:
    """Unit vectors in order of time, with their (first frame, end) and their weights in seconds."""

    def __init__(self, vectors: FloatArray, bounds: IntArray, weights: FloatArray) -> None:
        self.vectors, self.bounds, self.weights = vectors, bounds, weights
        rows = np.arange(len(vectors))
        self._near = []
        for lag in range(-_NEIGHBOURS, _NEIGHBOURS + 1):
            others = (rows + lag) % len(rows)
            shared = np.minimum(bounds[:, 1], bounds[others, 1]) - np.maximum(bounds[:, 0], bounds[others, 0])
            weight = weights[others] * ((shared > _MAY_SHARE) & (others == rows + lag))
            self._near.append((others, weight * np.einsum("nd,nd->n", vectors, vectors[others]), weight))

    def centred(self) -> "Windows":
        return Windows(on_sphere(self.vectors - _CENTRING * self.vectors.mean(axis=0)), self.bounds, self.weights)

    def seconds(self, labels: IntArray) -> FloatArray:
        """Each cluster's weight."""
        return np.asarray(np.bincount(labels, self.weights), float)

    def _totals(self, labels: IntArray) -> tuple[FloatArray, FloatArray]:
        """Each cluster's weighted sum of vectors, and its weight."""
        sums = np.zeros((labels.max() + 1, self.vectors.shape[1]))
        for label in range(len(sums)):
            sums[label] = self.weights[labels == label] @ self.vectors[labels == label]
        return sums, self.seconds(labels)

    def pair_sums(self, labels: IntArray) -> FloatArray:
        """For each two clusters, the sum of their windows' products and its weight, (2, clusters, clusters)."""
        sums, seconds = self._totals(labels)
        pairs = np.array([sums @ sums.T, np.outer(seconds, seconds)])
        for others, products, weights in self._near:
            for table, shared in zip(pairs, (products, weights), strict=True):
                np.subtract.at(table, (labels, labels[others]), self.weights * shared)
        return np.asarray(pairs * (pairs[1] > _TINY))

    def scores(self, labels: IntArray) -> FloatArray:
        """How near each window is to the mean of each cluster's other windows, (windows, clusters), less the best."""
        (sums, seconds), rows = self._totals(labels), np.arange(len(labels))
        products, weights = self.vectors @ np.float32(sums.T), np.tile(seconds, (len(labels), 1))
        for others, product, weight in self._near:
            products[rows, labels[others]] -= product
            weights[rows, labels[others]] -= weight
        own_products, own_weights = self.pair_sums(labels).diagonal(axis1=1, axis2=2)
        scores = np.where((weights > _TINY) & (own_weights > 0), products / weights.clip(min=_TINY), -1)
        scores -= own_products / own_weights.clip(min=_TINY) / 2
        return np.asarray(scores - scores.max(axis=1, keepdims=True))


def originals(vectors: FloatArray, bounds: IntArray, same_audio: float) -> IntArray:
    """Each window's own row, or that of an earlier one with a cosine over `same_audio`. Repeats pass for voices."""
    rows, fresh = np.arange(len(vectors)), [0]
    for row in rows[1:]:
        earlier = np.array(fresh[-_REMEMBERED:])
        likeness = vectors[earlier] @ vectors[row] * (bounds[earlier, 1] <= bounds[row, 0])
        if likeness.max() > same_audio:
            rows[row] = earlier[likeness.argmax()]
        else:
            fresh.append(int(row))
    return rows


def distances(pair_sums: FloatArray, seconds: FloatArray, doubt: float) -> FloatArray:
    """Between each two clusters. Clusters of little speech can differ by chance, and `doubt` brings them nearer."""
    products = pair_sums[0] / pair_sums[1].clip(min=_TINY)
    lengths, chance = products.diagonal(), doubt / seconds.clip(_TINY, _ENOUGH_SECONDS)
    variance = max(1 - np.average(lengths, weights=seconds), _TINY)
    return np.asarray((lengths[:, None] + lengths - 2 * products) / variance / (1 + chance[:, None] + chance))


def _renumbered(labels: IntArray) -> IntArray:
    return np.unique(labels, return_inverse=True)[1]


def _first_labels(windows: Windows, threshold: float, doubt: float, least: int) -> IntArray:
    """Too many clusters: by Ward's method or, in a long recording, the voices of each few minutes."""
    from scipy.cluster.hierarchy import fcluster, ward

    if (size := len(windows.vectors)) <= _GROUP:
        count = max(least + 1, min(max(_FIRST_CLUSTERS, 2 * least), size // _LEAST_WINDOWS))
        return _renumbered(fcluster(ward(windows.centred().vectors), count, "maxclust"))
    labels = np.zeros(size, int)
    for rows in np.array_split(np.arange(size), -(-size // _GROUP)):
        group = Windows(windows.vectors[rows], windows.bounds[rows], windows.weights[rows])
        labels[rows] = rows[0] + cluster(group, threshold, doubt, least)
    return _renumbered(labels)


def cluster(windows: Windows, threshold: float, doubt: float, least: int) -> IntArray:
    """A label for each window. The nearest clusters merge until all are `threshold` apart, or until `least` are left.

    After each merge, the windows go to their nearest clusters.
    """
    if len(windows.vectors) < 2:
        return np.zeros(len(windows.vectors), int)
    centred = windows.centred()
    labels = _first_labels(windows, threshold, doubt, least)
    sums = windows.pair_sums(labels)
    while True:
        if labels.max() < _MAX_REASSIGNED:
            for _ in range(3):
                if (moved := _renumbered(centred.scores(labels).argmax(axis=1))).max() + 1 >= least:
                    labels = moved
            sums = windows.pair_sums(labels)
        apart = distances(sums, windows.seconds(labels), doubt)
        np.fill_diagonal(apart, np.inf)
        if len(apart) <= least or apart.min() > threshold:
            return labels
        kept, gone = np.unravel_index(apart.argmin(), apart.shape)
        labels = _renumbered(np.where(labels == gone, kept, labels))
        sums[:, kept] += sums[:, gone]
        sums[:, :, kept] += sums[:, :, gone]
        sums = np.delete(np.delete(sums, gone, axis=1), gone, axis=2)
