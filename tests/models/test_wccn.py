import numpy as np
from numpy.testing import assert_allclose

from sv.models.wccn import train_wccn

RANDOM, DIM, RANK = np.random.default_rng(0), 40, 10
SPEAKERS = np.repeat(np.arange(150), 4)  # More rows than one block.
VECTORS = (
    5 + RANDOM.normal(size=(150, DIM))[SPEAKERS] + RANDOM.normal(size=(600, DIM)) * np.geomspace(4, 0.2, DIM)
).astype("f")
LABELS = [f"s{n:03}" for n in SPEAKERS]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def test_a_score_is_the_better_cosine_after_whitening_by_the_floored_covariance():
    residuals = VECTORS - VECTORS.reshape(150, 4, DIM).mean(axis=1, dtype=float)[SPEAKERS]
    values, directions = np.linalg.eigh(residuals.T @ residuals)
    whitened = unit((VECTORS - VECTORS.mean(axis=0)) @ directions / np.sqrt(values.clip(min=values[-RANK - 1])))
    clean, noisy, alone = (whitened @ unit(whitened[rows].mean(axis=0)) for rows in ([0, 2], [1, 3], [4, 5]))

    wccn = train_wccn(VECTORS.copy(), LABELS, RANK)
    models = wccn.enroll(VECTORS[:6].copy(), LABELS[:6], np.array([0, 1, 0, 1, 0, 0], bool))
    assert_allclose(wccn.score(models, VECTORS), [np.maximum(clean, noisy), alone], atol=2e-5)  # It works in float32.


def test_the_order_of_the_training_vectors_changes_only_the_last_digits():
    vectors = np.hstack([VECTORS, RANDOM.normal(size=(600, 200)).astype("f")])  # Too long for an exact solution.
    scores = []
    for step in 1, -1:
        wccn = train_wccn(vectors[::step].copy(), LABELS[::step], 30)
        scores.append(wccn.score(wccn.enroll(vectors[:8].copy(), LABELS[:8], np.zeros(8, bool)), vectors))
    assert_allclose(*scores, atol=2e-5)


def test_without_repeated_speakers_it_only_removes_the_mean():
    wccn = train_wccn(VECTORS[::4].copy(), LABELS[::4], RANK)
    centred = unit(VECTORS - VECTORS[::4].mean(axis=0))
    model = wccn.enroll(VECTORS[:1].copy(), ["a"], np.zeros(1, bool))
    assert_allclose(wccn.score(model, VECTORS)[0], centred @ centred[0], atol=2e-5)
