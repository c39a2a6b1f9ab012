import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from sv.errors import InputError
from sv.io.kaldi.plda_file import InputSettings
from sv.models.lda import LdaSettings, speaker_scatter, train_lda
from sv.models.plda import AdaptationSettings, PldaSettings, adapt_plda, speaker_models, train_plda

WITHIN, BETWEEN = np.array([[1, 0.5, 0], [0.5, 2, 0], [0, 0, 0.3]]), np.array([[4, -1, 0], [-1, 1, 0], [0, 0, 0.2]])


def draw(speakers, seed=0):
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(speakers), random.integers(1, 6, speakers))
    centres = random.multivariate_normal([1, 2, 3], BETWEEN, speakers)
    return centres[who] + random.multivariate_normal([0, 0, 0], WITHIN, len(who)), [f"s{n}" for n in who]


def covariances(plda):
    back = np.linalg.inv(plda.transform)
    return back @ back.T, (back * plda.psi) @ back.T


def test_training_finds_the_covariances_that_made_the_data():
    within, between = covariances(train_plda(*draw(3000), PldaSettings(num_iters=30)))
    # Three standard errors of the largest entry: 2 sqrt(2 / 6000) within, and about 4.5 sqrt(2 / 3000) between.
    assert_allclose(within, WITHIN, atol=0.11)
    assert_allclose(between, BETWEEN, atol=0.35)


@pytest.mark.parametrize("count", [1, 4])
def test_the_score_is_the_ratio_of_joint_gaussian_densities(count):
    vectors, speakers = draw(30)
    plda = train_plda(vectors, speakers, PldaSettings())
    within, between = covariances(plda)

    def one_speaker(rows):
        covariance = np.kron(np.eye(len(rows)), within) + np.kron(np.ones((len(rows),) * 2), between)
        return multivariate_normal(np.tile(plda.mean, len(rows)), covariance).logpdf(rows.ravel())

    enrolment, test = vectors[:count], vectors[count : count + 1]
    expected = one_speaker(vectors[: count + 1]) - one_speaker(enrolment) - one_speaker(test)
    model = speaker_models(enrolment, ["a"] * count)
    assert_allclose(plda.llrs(model, test, normalise=False), expected, atol=1e-5)  # Models are float32.


def test_full_smoothing_orders_trials_as_the_cosine_does():
    vectors, speakers = draw(30)
    plda = train_plda(vectors, speakers, PldaSettings(smoothing=1))
    unit = (vectors - plda.mean) / np.linalg.norm(vectors - plda.mean, axis=1, keepdims=True)
    scores = plda.llrs(speaker_models(vectors[:1], ["a"]), vectors)
    assert (np.argsort(scores[0]) == np.argsort(unit @ unit[0])).all()


def test_adaptation_covers_the_variance_of_the_new_domain():
    plda, new = train_plda(*draw(200), PldaSettings()), 3 * draw(200, 1)[0]
    adapted = adapt_plda(plda, new, AdaptationSettings(mean_diff_scale=0))
    assert_allclose(sum(covariances(adapted)), np.cov(new.T, bias=True), atol=1e-9)
    assert_allclose(adapted.mean, new.mean(axis=0))


@pytest.mark.filterwarnings("ignore:Only one sample")
def test_lda_spans_the_directions_of_scikit_learn():
    vectors, speakers = draw(50)
    lda = train_lda(vectors, speakers, LdaSettings(2))
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(vectors, speakers).scalings_[:, :2]
    assert subspace_angles(lda[:, :-1].T, theirs).max() < 1e-6  # The matrix is float32.


def test_lda_keeps_no_direction_that_rounding_would_choose():
    vectors = np.random.default_rng(0).normal(size=(60, 10))
    assert train_lda(vectors, list("abcd") * 15, LdaSettings(8)).shape == (3, 11)


@pytest.mark.parametrize("speakers", ["aaaa", "abcd"])
def test_one_speaker_or_one_vector_each_is_refused(speakers):
    with pytest.raises(InputError, match="several speakers, some with several vectors"):
        train_plda(np.eye(4), list(speakers), PldaSettings())


def test_scatter_of_many_unordered_vectors_far_from_zero_is_that_of_each_speaker():
    vectors, speakers = draw(2000)
    order = np.random.default_rng(0).permutation(len(vectors))
    vectors, speakers = (vectors[order] * [1, 1e-3, 1] + [0, 100, 1e4]).astype("f"), np.array(speakers)[order]
    groups = [vectors[speakers == name].astype(float) for name in sorted(set(speakers))]
    means, counts, scatter = speaker_scatter(vectors, speakers.tolist())
    assert counts.tolist() == list(map(len, groups))
    assert_allclose(means, [group.mean(axis=0) for group in groups], rtol=1e-12)
    assert_allclose(scatter, sum(len(group) * np.cov(group.T, bias=True) for group in groups), rtol=1e-7)


def test_many_vectors_are_refused_only_if_they_lie_far_from_the_model():
    plda, many = train_plda(*draw(300), PldaSettings()), draw(9000, seed=1)[0]
    InputSettings().check_fit(plda, "plda", many[:5], many)
    with pytest.raises(InputError, match="do not fit plda"):
        InputSettings().check_fit(plda, "plda", many[:5] + 20, many + 20)
