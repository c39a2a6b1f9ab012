"""Which recordings are of one person, and which labels disagree with that.

Both work on `voice_space`, where the product of two recordings is their similarity. The mean similarity between two
groups is then the product of their means, so nothing needs the similarities of all pairs at once.
"""

from typing import NamedTuple

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.models.cosine import on_sphere

SAMPLE = 2000  # So many recordings show what the voices of an archive have in common.
_SAME_VOICE = 0.42  # The least product of one person's embeddings.
_DEVIATIONS = 2.5  # Longer vectors have smaller products, so without a network their spread sets the scale.
_WHITENING, _MANY_VOICES = 60, 30
_PASSES = 1.3, 1.0  # The first is strict, as what the recordings share still raises all their similarities.
_BLOCK = 4000  # scipy links so many at a time.
_BLOCK_PRODUCTS = 1 << 24


def _means(vectors: FloatArray, groups: IntArray) -> FloatArray:
    sums = np.zeros((groups.max() + 1, vectors.shape[1]), np.float32)
    np.add.at(sums, groups, vectors)
    return sums / np.bincount(groups).astype(np.float32)[:, None]


def _nearest(vectors: FloatArray, means: FloatArray, own: IntArray) -> tuple[IntArray, FloatArray]:
    """For each vector, the mean that has the highest product with it, other than its own; and that product."""
    nearest, highest = np.empty(len(vectors), int), np.empty(len(vectors), np.float32)
    size = max(1, _BLOCK_PRODUCTS // len(means))
    for rows in (slice(start, start + size) for start in range(0, len(vectors), size)):
        products = vectors[rows] @ means.T
        products[np.arange(len(products)), own[rows]] = -np.inf
        nearest[rows], highest[rows] = products.argmax(axis=1), products.max(axis=1)
    return nearest, highest


def _linked(vectors: FloatArray, least: float) -> IntArray:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(vectors) == 1:
        return np.zeros(1, int)
    products = squareform(vectors @ vectors.T, checks=False)
    top = float(products.max())
    return np.asarray(fcluster(linkage(top - products, "average"), top - least, "distance") - 1)


def cluster(vectors: FloatArray, least: float = 1) -> IntArray:
    """A group for each vector, from 0, by average linkage down to the similarity `least`.

    Too many for one block are ordered so that each lies near its nearest. Each block is then linked, and its groups'
    means go into the next round. A group that is near no other is final, as no mean of those can be nearer.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    groups, pending = np.arange(len(vectors)), np.arange(len(vectors))
    while len(pending) > _BLOCK:
        means, rows = _means(vectors, groups)[pending], np.arange(len(pending))
        nearest, highest = _nearest(means, means, rows)
        graph = coo_array((np.ones(len(rows)), (rows, nearest)), shape=(len(rows), len(rows)))
        order = np.lexsort((-highest, connected_components(graph, directed=False)[1]))
        order, merged = order[highest[order] >= least], np.arange(groups.max() + 1)
        for block in (order[start : start + _BLOCK] for start in range(0, len(order), _BLOCK)):
            merged[pending[block]] = merged.max() + 1 + _linked(means[block], least)
        merged = np.unique(merged, return_inverse=True)[1]
        if merged.max() == groups.max():
            return groups
        groups, pending = merged[groups], np.unique(merged[pending[order]])
    merged = np.arange(groups.max() + 1)
    if len(pending):
        merged[pending] = len(merged) + _linked(_means(vectors, groups)[pending], least)
    return np.unique(merged, return_inverse=True)[1][groups]


def _without_shared(directions: FloatArray, voices: FloatArray) -> FloatArray:
    """The directions, less the mean of some voices, and shrunk where those vary most.

    What a few voices share may be their own, so they count for little, and one for nothing.
    """
    count = len(voices)
    centre = voices.mean(axis=0) * (count - 1) / (count + 2)
    values, axes = np.linalg.eigh((voices - centre).T @ (voices - centre) / count)
    strength = _WHITENING * (count / (count + _MANY_VOICES)) ** 3
    return on_sphere((directions - centre) @ (axes * (1 + strength * values.clip(min=0)) ** -0.5))


def voice_space(vectors: FloatArray, pretrained: bool) -> FloatArray:
    """`Backend.comparable` vectors, less what these recordings share, on a scale where one voice starts at 1."""
    step = -(-len(vectors) // SAMPLE)
    if not pretrained:
        space = on_sphere(vectors - vectors.mean(axis=0))
        products = (space[::step] @ space[::step].T)[np.triu_indices(len(space[::step]), 1)]
        spread = 1.48 * float(np.median(abs(products - np.median(products)))) if len(products) else 0
        return np.asarray(space / min(_DEVIATIONS * spread or 1, _SAME_VOICE) ** 0.5)
    directions, weights = on_sphere(vectors), np.linalg.norm(vectors, axis=1, keepdims=True) / _SAME_VOICE**0.5
    space = directions * weights
    for least in _PASSES:
        space = _without_shared(directions, _means(directions[::step], cluster(space[::step], least))) * weights
    return np.asarray(space)


class Doubts(NamedTuple):
    """How far each of some labels is in doubt, and the speaker whom it may stand for, or -1 if there is none."""

    doubt: FloatArray
    other: IntArray


def doubt_utterances(space: FloatArray, speakers: IntArray) -> Doubts:
    """How much more each utterance is like another speaker, or like someone unknown, than like the rest of its own."""
    means, counts = _means(space, speakers), np.bincount(speakers)[speakers]
    own = (counts * np.vecdot(space, means[speakers]) - np.vecdot(space, space)) / (counts - 1).clip(min=1)
    other, highest = _nearest(space, means, speakers)
    return Doubts(np.where(counts > 1, highest.clip(min=1) - own, -np.inf), np.where(highest >= 1, other, -1))


def doubt_speakers(space: FloatArray, speakers: IntArray) -> Doubts:
    """How like another each speaker is. A doubt of a half is where `cluster` would join them."""
    means = _means(space, speakers)
    other, highest = _nearest(means, means, np.arange(len(means)))
    return Doubts(highest - 0.5, other)
