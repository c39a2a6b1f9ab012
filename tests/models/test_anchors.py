from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from scipy.stats import rankdata

from sv.errors import InputError
from sv.models.anchors import AdaptedModels, LikelihoodSettings, anchor_models
from sv.models.distances import anchor_scores, rank_vectors
from sv.models.gmm import DiagGmm, MapSettings, adapt_to
from sv.models.whitening import apply_affine, train_whitening
from tests.models import naive

UBM = naive.random_gmm(0)
FRAMES = naive.draw(UBM, 300, 1)


def anchors(spread=0.3):
    return UBM.means + np.random.default_rng(2).normal(0, spread, (7, *UBM.means.shape))


@pytest.mark.parametrize("spread", [0.3, 15])
def test_vector_is_each_anchors_average_log_likelihood_ratio(spread):
    means = anchors(spread)
    expected = [
        (naive.log_likelihood(replace(UBM, means=own), FRAMES) - naive.log_likelihood(UBM, FRAMES)).mean()
        for own in means
    ]
    assert AdaptedModels(UBM, means, LikelihoodSettings()).characterise(FRAMES) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("listed", [None, [5, 1], [6, 0, 3, 2, 1]])
def test_top_c_sums_over_the_ubms_best_gaussians_for_the_models_asked_for(listed):
    best = np.argsort(-naive.log_densities(UBM, FRAMES), axis=1)[:, :2]

    def likelihood(means):
        return logsumexp(np.take_along_axis(naive.log_densities(replace(UBM, means=means), FRAMES), best, 1), 1).mean()

    expected = np.array([likelihood(own) - likelihood(UBM.means) for own in anchors()])
    ours = AdaptedModels(UBM, anchors(), LikelihoodSettings(top_c=2)).characterise(FRAMES, listed and np.array(listed))
    assert ours == pytest.approx(expected[listed or slice(None)], abs=1e-5)


def test_full_map_equals_the_formulas_of_reynolds():
    frames = 1.5 * naive.draw(UBM, 200, 3).astype(float) + 0.5
    posteriors = naive.posteriors(UBM, frames)
    counts = posteriors.sum(axis=0)
    alpha = counts / (counts + 10)
    weights = alpha * counts / len(frames) + (1 - alpha) * UBM.weights
    ours = DiagGmm.from_matrix(adapt_to(UBM, [frames[:50], frames[50:]], MapSettings(10), full=True))
    # Posteriors under 1e-5 are dropped, which moves a mean by up to 1e-5 of its distance from those frames.
    assert ours.weights == pytest.approx(weights / weights.sum(), abs=1e-4)
    for index, share in enumerate(alpha):
        first, second = (np.average(frames**power, axis=0, weights=posteriors[:, index]) for power in (1, 2))
        mean = share * first + (1 - share) * UBM.means[index]
        variance = share * second + (1 - share) * (UBM.variances[index] + UBM.means[index] ** 2) - mean**2
        assert ours.means[index] == pytest.approx(mean, abs=1e-3)
        assert ours.variances[index] == pytest.approx(variance, rel=1e-3)


def test_full_map_of_one_repeated_frame_keeps_every_variance_positive():
    frames = np.tile(UBM.means[:1].astype(np.float32), (20_000, 1))
    assert DiagGmm.from_matrix(adapt_to(UBM, [frames], MapSettings(1e-3), full=True)).variances.min() > 0


@pytest.mark.parametrize("top_c", [0, 2])
def test_full_models_are_scored_with_their_own_weights_and_variances(top_c):
    mixtures = [naive.random_gmm(seed) for seed in (4, 5, 6)]
    best = np.argsort(-naive.log_densities(UBM, FRAMES), axis=1)[:, : top_c or None]

    def likelihood(gmm):
        return logsumexp(np.take_along_axis(naive.log_densities(gmm, FRAMES), best, 1), 1).mean()

    models = anchor_models(UBM, np.stack([gmm.as_matrix() for gmm in mixtures]), LikelihoodSettings(top_c))
    expected = [likelihood(gmm) - likelihood(UBM) for gmm in mixtures]
    assert models.characterise(FRAMES) == pytest.approx(expected, rel=1e-4)


def test_pooling_utterances_equals_joining_their_frames():
    models = AdaptedModels(UBM, anchors(), LikelihoodSettings())
    assert models.characterise_pooled([FRAMES[:20], FRAMES[20:]]) == pytest.approx(
        models.characterise(FRAMES), abs=1e-6
    )


def test_rank_one_is_the_highest_score_and_ties_go_in_anchor_order():
    assert rank_vectors(np.array([[-1.0, 0.5, -3.0, 0.5]])).tolist() == [[3, 1, 4, 2]]


def test_the_four_metrics_equal_scipys():
    x, y = np.split(np.random.default_rng(0).normal(-1, 1, (9, 20)), [4])
    expected = {
        "euclidean": cdist(x, y),
        "angular": np.arccos(1 - cdist(x, y, "cosine")),
        "correlation": cdist(x, y, "correlation"),
        "rank": cdist(rankdata(-x, axis=1), rankdata(-y, axis=1)),
    }
    for metric, distances in expected.items():
        assert anchor_scores(x, y, metric) == pytest.approx(-distances)


@pytest.mark.parametrize(("metric", "value"), [("angular", 0.0), ("correlation", 2.0)])
def test_a_vector_without_a_direction_gets_no_score(metric, value):
    with pytest.raises(InputError, match="no direction"):
        anchor_scores(np.full((1, 4), value), np.arange(4.0)[None], metric)


def test_whitening_centres_and_decorrelates_whatever_speakers_score_on_their_own_anchors():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(4000, 4)) + random.normal(size=(4000, 1)) - 2
    own = np.zeros(vectors.shape, bool)
    own[np.arange(40), np.arange(40) % 4] = True
    transform = train_whitening(vectors + 50 * own, own)
    whitened = np.array([apply_affine(transform, vector) for vector in vectors])
    assert whitened.mean(axis=0) == pytest.approx(0, abs=0.01)
    assert np.cov(whitened.T) == pytest.approx(np.eye(4), abs=0.06)
