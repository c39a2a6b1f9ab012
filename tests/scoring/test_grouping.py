"""Clustering and label checks, on synthetic vectors."""

import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from sv.models.cosine import on_sphere
from sv.scoring import grouping
from sv.scoring.grouping import cluster, doubt_speakers, doubt_utterances, voice_space


def voices(speakers, shared=0.0, noise=0.7, dim=192):
    random = np.random.default_rng(0)
    own = random.normal(size=(max(speakers) + 1, dim))[speakers]
    return on_sphere(own + shared * random.normal(size=dim) + noise * random.normal(size=own.shape))


def test_the_groups_are_those_of_scikit_learns_average_linkage():
    vectors = voices(np.arange(300) // 5, noise=1.5, dim=16)
    oracle = AgglomerativeClustering(None, metric="cosine", linkage="average", distance_threshold=0.6)
    assert adjusted_rand_score(oracle.fit_predict(vectors), cluster(vectors, 0.4)) == 1


@pytest.mark.parametrize("speakers", [np.arange(900) % 300, np.arange(900), np.arange(900) * 0, np.r_[:500, [0] * 400]])
def test_more_recordings_than_a_block_holds_are_grouped_whole(speakers, monkeypatch):
    monkeypatch.setattr(grouping, "_BLOCK", 50)
    assert adjusted_rand_score(speakers, cluster(voices(speakers), 0.42)) == 1


@pytest.mark.parametrize(("people", "each"), [(1, 1), (1, 2), (1, 30), (2, 1), (2, 10), (30, 1), (30, 4)])
def test_a_networks_vectors_are_grouped_however_many_people_there_are(people, each):
    speakers = np.arange(people * each) % people
    assert adjusted_rand_score(speakers, cluster(voice_space(voices(speakers), pretrained=True))) == 1


@pytest.mark.parametrize("pretrained", [False, True])
def test_what_all_the_recordings_share_joins_nobody(pretrained):
    speakers = np.arange(120) % 30
    vectors = voices(speakers, shared=1.1)
    assert cluster(vectors, 0.42).max() < 10
    assert adjusted_rand_score(speakers, cluster(voice_space(vectors, pretrained))) == 1


def test_the_doubts_are_those_of_the_mean_similarities_taken_pair_by_pair():
    truth = np.r_[np.arange(40) // 5, 8, 9]
    labels = truth.copy()
    labels[[0, 40, 41]], labels[truth == 7] = (1, 2, 8), [7, 7, 7, 9, 9]  # Swapped, a stranger, alone; and a second id.
    space = voices(truth) / 0.42**0.5
    products, expected = space @ space.T, []
    for row, label in enumerate(labels[:-1]):
        others = [products[row, labels == other].mean() for other in set(labels) - {label}]
        expected.append(max(1, *others) - products[row, (labels == label) & (np.arange(42) != row)].mean())
    doubts, others = doubt_utterances(space, labels)
    assert doubts == pytest.approx([*expected, -np.inf], abs=1e-5)
    assert np.flatnonzero(doubts > 0.5).tolist() == [0, 40] and others[[0, 40]].tolist() == [0, -1]
    doubts, others = doubt_speakers(space, labels)
    assert np.flatnonzero(doubts > 0.5).tolist() == [7, 9] and others[[7, 9]].tolist() == [9, 7]
    assert doubts[7] == pytest.approx(products[np.ix_(labels == 7, labels == 9)].mean() - 0.5, abs=1e-5)
