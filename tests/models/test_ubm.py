import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from sv.errors import InputError
from sv.models.gmm import DiagGmm
from sv.models.ubm import InitSettings, UpdateSettings, em_step, initial_model, sample_frames
from tests.models import naive


def train(frames, size, iterations=5, **options):
    gmm = initial_model([frames], InitSettings(num_gauss=size, **options), UpdateSettings())
    for _ in range(iterations):
        gmm, _ = em_step(gmm, [frames], UpdateSettings())
    return gmm


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_one_em_step_equals_scikit_learns():
    start = naive.random_gmm(0)
    frames = naive.draw(start, 3000, 1)
    given = {"weights_init": start.weights, "means_init": start.means, "precisions_init": 1 / start.variances}
    theirs = GaussianMixture(8, covariance_type="diag", max_iter=1, reg_covar=0, **given).fit(frames.astype(float))
    ours, _ = em_step(start, np.array_split(frames, 7), UpdateSettings())
    assert ours.weights == pytest.approx(theirs.weights_, abs=1e-5)
    assert ours.means == pytest.approx(theirs.means_, abs=1e-3)
    assert ours.variances == pytest.approx(theirs.covariances_, rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_training_never_lowers_the_likelihood_and_nears_that_of_the_true_model(seed):
    truth = naive.random_gmm(seed, size=6)
    frames = naive.draw(truth, 6000, seed)
    gmm, values = train(frames, 12, 0), []
    for _ in range(10):
        gmm, value = em_step(gmm, [frames], UpdateSettings())
        values.append(value)
    assert gmm.size == 12 and np.diff(values).min() > -1e-5
    assert values[-1] > naive.log_likelihood(truth, frames).mean() - 0.05


def test_a_gaussian_without_frames_is_replaced():
    live = naive.random_gmm(0, size=3)
    frames = naive.draw(live, 900, 1)
    gmm = DiagGmm(np.full(4, 0.25), np.vstack([live.means, np.full(5, 50.0)]), np.vstack([live.variances, np.ones(5)]))
    gmm, _ = em_step(gmm, [frames], UpdateSettings())
    assert gmm.size == 4 and gmm.weights.sum() == pytest.approx(1)
    assert naive.posteriors(gmm, frames).sum(axis=0).min() > 50


def test_tight_clusters_far_apart_and_a_constant_column_keep_positive_variances():
    random = np.random.default_rng(0)
    values = np.r_[np.zeros(500), np.full(500, 10_000)] + random.normal(0, 1e-2, 1000)
    frames = np.column_stack([values, np.full(1000, 7.3)]).astype(np.float32)
    gmm = train(frames, 2, 20)
    assert sorted(gmm.means[:, 0]) == pytest.approx([0, 10_000], abs=0.1)
    assert gmm.variances[:, 0] == pytest.approx(1e-3 * values.var(), rel=1e-3) and gmm.variances.min() > 0
    assert np.isfinite(gmm.log_likelihood(frames)).all()


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (np.random.default_rng(0).normal(size=(50, 3)), "found 50 frames, but 64 Gaussians need at least 1280"),
        (np.ones((5000, 3)), "only 1 different"),
        (np.ones((0, 3)), "found 0 frames"),
    ],
)
def test_too_little_data_is_refused_before_em(frames, message):
    with pytest.raises(InputError, match=message):
        train(frames.astype(np.float32), 64)


def test_shrinking_fits_the_size_to_the_data_and_says_so(caplog):
    assert train(naive.draw(naive.random_gmm(0), 2000, 1), 256, 0, shrink=True).size == 8
    assert "Using 8 Gaussians instead of 256" in caplog.text


def test_a_frame_less_in_one_utterance_leaves_the_rest_of_the_sample_alone():
    utterances = list(np.arange(100_000, dtype=np.float32).reshape(200, 500, 1))
    before, after = (sample_frames(u, 5000, seed=0)[0] for u in (utterances, [utterances[0][1:], *utterances[1:]]))
    assert len(np.setxor1d(before[before >= 500], after[after >= 500])) <= 1


def test_rounding_does_not_choose_the_split_of_normalised_features():
    frames = naive.draw(naive.random_gmm(0), 4000, 1)
    frames = (frames - frames.mean(axis=0)) / frames.std(axis=0)
    # Every dimension is equally wide, until one of them is stretched by a few units in the last place.
    models = [train((frames * (1 + 1e-6 * row)).astype(np.float32), 8) for row in np.eye(frames.shape[1])]
    for model in models[1:]:
        np.testing.assert_allclose(model.means, models[0].means, atol=1e-3)


def test_the_sample_is_bounded_and_covers_the_whole_corpus_evenly():
    utterances = np.arange(100_000, dtype=np.float32).reshape(200, 500, 1)
    sample, seen = sample_frames(utterances, 5000, seed=0)
    assert seen == 100_000 and len(np.unique(sample)) == 5000
    assert np.histogram(sample, 5, (0, seen))[0] == pytest.approx(1000, abs=120)
