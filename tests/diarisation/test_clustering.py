"""The clustering and the best path, on synthetic vectors and against naive formulas."""

from itertools import pairwise, product

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from sv.diarisation.clustering import Windows, cluster, originals
from sv.diarisation.frames import best_path
from sv.models.cosine import on_sphere


def windows_of(truth, random):
    """Each window shares half of its noise with the next, as it does its audio."""
    noise = random.normal(size=(len(truth) + 1, 100))
    vectors = 1 + random.normal(size=(truth.max() + 1, 100))[truth] + noise[1:] + noise[:-1]
    starts = 75 * np.arange(len(truth))
    return Windows(on_sphere(vectors), np.column_stack([starts, starts + 150]), random.uniform(0.5, 0.75, len(truth)))


def test_sums_leave_out_the_windows_that_share_audio():
    random = np.random.default_rng(0)
    labels = random.integers(3, size=20)
    windows, expected = windows_of(labels, random), np.zeros((2, 3, 3))
    for a, b in product(range(20), repeat=2):
        weight = windows.weights[a] * windows.weights[b] * (abs(a - b) > 1)
        expected[:, labels[a], labels[b]] += weight * windows.vectors[a] @ windows.vectors[b], weight
    assert windows.pair_sums(labels) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("voices", "length"), [(1, 80), (2, 80), (5, 300), (1, 2500), (14, 2500)])
def test_each_voice_keeps_one_label_however_long_the_recording(voices, length):
    random = np.random.default_rng(voices)
    truth = random.integers(voices, size=length // 5).repeat(5)
    labels = cluster(windows_of(truth, random), 0.43, 1.5, 1)
    assert labels.max() + 1 == voices and adjusted_rand_score(truth, labels) > 0.99


@pytest.mark.parametrize("count", [1, 2, 4, 12])
def test_a_given_number_of_clusters_is_made(count):
    random = np.random.default_rng(0)
    assert cluster(windows_of(np.arange(120) // 40, random), np.inf, 1.5, count).max() + 1 == count


def test_repeated_audio_is_traced_to_its_first_hearing():
    once = windows_of(np.arange(60) // 30, np.random.default_rng(0))
    bounds = np.vstack([once.bounds + 5000 * repeat for repeat in range(3)])
    assert originals(np.tile(once.vectors, (3, 1)), bounds, 0.9).tolist() == 3 * list(range(60))


def test_the_path_is_the_best_of_all():
    random = np.random.default_rng(0)
    scores, costs = random.normal(size=(7, 3)), random.uniform(0, 1.5, 7)

    def value(path):
        return scores[range(7), path].sum() - sum(costs[1:] * [a != b for a, b in pairwise(path)])

    assert tuple(best_path(scores, costs)) == max(product(range(3), repeat=7), key=value)
