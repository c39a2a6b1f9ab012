import numpy as np
import pytest
from pytest import approx
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import log_loss, roc_curve

from sv.errors import InputError
from sv.evaluation.metrics import Detection, cllr, eer, effective_prior


def random_trials(seed):
    """Few trials with many ties."""
    rng = np.random.default_rng(seed)
    is_target = np.r_[True, False, False, rng.random(rng.integers(60)) < 0.3]
    known = np.r_[False, True, False, rng.random(len(is_target) - 3) < 0.8] & ~is_target
    scores = np.round(rng.normal(size=len(is_target)) * 3 + is_target * rng.uniform(-2, 9), rng.integers(2))
    return scores, is_target, known


def test_worked_examples():
    targets, nontargets = np.array([1.0, 3, 4]), np.array([0.0, 2])
    assert eer(targets, nontargets) == approx(0.2)
    assert Detection(targets, nontargets).min_dcf() == approx(1 / 3)
    assert effective_prior(0.01, c_miss=10) == approx(0.0917, abs=5e-5)
    sre12 = Detection(np.array([8.0, 6, 3, 9]), np.array([5.0, 0, -1, -2, 1, -3]), np.arange(6) < 4)
    assert (sre12.act_cprimary(), sre12.min_cprimary()) == approx((6.5625, 0.25))


def test_tied_perfect_and_reversed_scores():
    zeros, ones = np.zeros(5), np.ones(3)
    assert (
        eer(zeros, zeros),
        Detection(zeros, zeros).min_dcf(),
        cllr(zeros, zeros),
        Detection(zeros, zeros).min_cllr(),
    ) == (0.5, 1, 1, 1)
    assert (eer(ones, zeros), Detection(ones, zeros).min_dcf(), Detection(ones, zeros).min_cllr()) == (0, 0, 0)
    assert (eer(zeros, ones), Detection(zeros, ones).min_dcf()) == (0.5, 1)
    assert cllr(np.array([-1e4]), np.array([-1e4])) == approx(1e4 / np.log(2) / 2)


def test_score_at_the_threshold_is_accepted():
    assert Detection(np.array([0.0]), np.array([0.0, -1])).act_dcf(0.5) == 0.5


@pytest.mark.parametrize("seed", range(40))
def test_metrics_match_scikit_learn_and_their_definitions(seed):
    scores, is_target, known = random_trials(seed)
    system = Detection.of_trials(scores, is_target, known, p_known=0.3)
    p_fa, hits, thresholds = roc_curve(is_target, scores, drop_intermediate=False)
    p_miss = 1 - hits
    priors = np.linspace(0, 1, 20_001)[:, None]
    assert system.eer() == approx((priors * p_miss + (1 - priors) * p_fa).min(axis=1).max(), abs=5e-5)
    assert system.min_dcf(0.2) == approx((p_miss + 4 * p_fa).min())
    assert system.min_dcf(0.8) == approx((4 * p_miss + p_fa).min())

    def cost(threshold, beta):
        accepted = scores >= threshold
        weighted = 0.3 * accepted[known].mean() + 0.7 * accepted[~known & ~is_target].mean()
        return 1 - accepted[is_target].mean() + beta * weighted

    assert system.min_cprimary() == approx(np.mean([min(cost(t, beta) for t in thresholds) for beta in (99, 999)]))
    assert system.act_cprimary() == approx(np.mean([cost(np.log(beta), beta) for beta in (99, 999)]))
    weights = np.where(is_target, 1 / is_target.sum(), 1 / (~is_target).sum())
    best = IsotonicRegression().fit_transform(scores, is_target, sample_weight=weights)
    for ours, posterior in (system.cllr(), 1 / (1 + np.exp(-scores))), (system.min_cllr(), best):
        assert ours == approx(log_loss(is_target, posterior, sample_weight=weights) / np.log(2), abs=1e-9)


@pytest.mark.parametrize("all_known", [True, False])
def test_the_only_class_of_nontargets_takes_all_the_weight(all_known):
    system = Detection(np.array([9.0]), np.array([8.0, 0]), np.full(2, all_known))
    assert system.p_known == all_known
    assert system.act_cprimary() == approx((99 + 999) / 4)


def test_unscored_trials_are_rejected_but_left_out_of_cllr():
    system = Detection(np.array([9, -np.inf]), np.array([-9, -np.inf]))
    assert (system.min_dcf(), system.act_dcf()) == (0.5, 0.5)
    assert system.scored().cllr() == approx(np.log2(1 + np.exp(-9)))


def test_one_class_is_an_error():
    with pytest.raises(InputError, match="both classes"):
        eer(np.ones(3), np.ones(0))


def test_five_million_scores_give_the_theoretical_eer():
    rng = np.random.default_rng(0)
    assert eer(rng.normal(2, 1, 500_000), rng.normal(0, 1, 4_500_000)) == approx(0.158655, abs=1e-3)
