import numpy as np
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles

from sv.models.gmm import DiagGmm
from sv.models.ivectors import IvectorSettings, accumulate, initial_extractor, update

SIZE, DIM, RANK = 6, 3, 3
RANDOM = np.random.default_rng(0)
UBM = DiagGmm(np.full(SIZE, 1 / SIZE), RANDOM.normal(0, 9, (SIZE, DIM)), RANDOM.uniform(0.5, 2, (SIZE, DIM)))
TRUE = RANDOM.normal(size=(SIZE, DIM, RANK - 1))


def draw():
    counts = RANDOM.integers(1, 30, (SIZE, 1))
    noise = RANDOM.normal(size=(SIZE, DIM)) * np.sqrt(counts * UBM.variances)
    return np.hstack([counts, counts * (UBM.means + TRUE @ RANDOM.normal(size=RANK - 1)) + noise]).astype(np.float32)


STATS = np.stack([draw() for _ in range(300)])  # More than two batches.


def trained(iterations, stats=STATS):
    model = initial_extractor(UBM, IvectorSettings(RANK))
    for _ in range(iterations):
        model = update(model, accumulate(model, stats)[0])
    return model


def marginal(model, stats):
    """The mean supervector of an utterance less the model's, and its covariance with the hidden vector summed out."""
    loadings = model.loadings.reshape(-1, RANK)
    covariance = loadings @ loadings.T + np.diag((UBM.variances / stats[:, :1]).ravel())
    return (stats[:, 1:] / stats[:, :1] - model.means).ravel(), covariance


def test_an_ivector_is_the_conditional_mean_of_a_joint_gaussian():
    model = trained(2)
    for stats, ivector in zip(STATS[:5], model.extract(STATS[:5]), strict=True):
        deviation, covariance = marginal(model, stats)
        expected = model.loadings.reshape(-1, RANK).T @ np.linalg.solve(covariance, deviation)
        assert_allclose(ivector, expected, atol=1e-4)  # Products are in float32.


def test_each_iteration_raises_the_likelihood():
    def log_likelihood(model):
        pairs = (marginal(model, stats) for stats in STATS)
        return -sum(d @ np.linalg.solve(c, d) + np.linalg.slogdet(c)[1] for d, c in pairs) / 2

    assert (np.diff([log_likelihood(trained(iterations)) for iterations in range(4)]) > 0).all()


def test_training_finds_the_subspace_and_leaves_the_ivectors_standard():
    model = trained(10)
    assert subspace_angles(model.loadings.reshape(-1, RANK), TRUE.reshape(-1, RANK - 1)).max() < 0.1
    ivectors = model.extract(STATS)
    assert_allclose(ivectors.mean(axis=0), 0, atol=0.02)
    assert_allclose(np.linalg.eigvalsh(np.cov(ivectors.T))[1:], 1, atol=0.03)  # Less their posterior variance.


def test_the_order_of_the_utterances_changes_only_the_last_digits():
    assert_allclose(trained(5).extract(STATS), trained(5, STATS[::-1]).extract(STATS), atol=1e-4)


def test_a_gaussian_without_frames_does_no_harm():
    stats = STATS.copy()
    stats[:, 0] = 0
    assert np.abs(trained(3, stats).extract(STATS)).max() < 20
