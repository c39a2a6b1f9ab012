import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from sv.scoring.calibration import Calibration, train_calibration
from sv.scoring.compound import CompoundSettings, compound_llr
from sv.scoring.outputs import fusion_outputs, stream_outputs

IS_TARGET = np.arange(100_000) < 10_000


def test_gaussian_scores_get_their_true_llr_whatever_the_share_of_targets():
    # Means 3 and 1 with variance 1 give 2 s - 4.
    # An independent second system, with means 10 and 0 with variance 100: s / 10 - 0.5.
    random = np.random.default_rng(0)
    first, second = random.normal(1 + 2 * IS_TARGET), random.normal(10 * IS_TARGET, 10)
    alone, fused = train_calibration([first], IS_TARGET), train_calibration([first, second], IS_TARGET)
    assert (*alone.weights, alone.offset) == pytest.approx((2, -4), rel=0.03)
    assert (*fused.weights, fused.offset) == pytest.approx((2, 0.1, -4.5), rel=0.05)


def test_trials_without_errors_do_not_give_boundless_confidence():
    is_target = np.arange(40) < 10
    llrs = train_calibration([is_target * 1.0], is_target).apply([np.array([0.0, 1.0])])
    assert -5 < llrs[0] < -1 and 1 < llrs[1] < 5


@pytest.mark.parametrize("seed", range(5))
def test_the_weights_are_those_of_scikit_learns_balanced_logistic_regression(seed):
    random, is_target = np.random.default_rng(seed), np.arange(300) < 40
    scores = random.normal(is_target * random.uniform(1, 8, (2, 1)))
    standard = ((scores.T - scores.mean(axis=1)) / scores.std(axis=1)).astype(float)
    theirs = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(
        standard, is_target, np.where(is_target, 1, 40 / 260)
    )
    ours = train_calibration(list(scores), is_target).apply(list(scores))
    assert ours == pytest.approx(theirs.decision_function(standard), abs=1e-6)


def test_a_system_that_does_not_help_gets_no_weight_and_costs_the_others_nothing():
    random = np.random.default_rng(0)
    good, noise = random.normal(2 * IS_TARGET), random.normal(size=len(IS_TARGET))
    alone = train_calibration([good], IS_TARGET)
    for useless in -1.0 * IS_TARGET, np.zeros(len(good)), good + noise - IS_TARGET:
        fused = train_calibration([useless, good], IS_TARGET)
        assert (*fused.weights, fused.offset) == pytest.approx((0, *alone.weights, alone.offset))
    assert train_calibration([-1.0 * IS_TARGET], IS_TARGET) == Calibration((0,), 0)


def test_fusion_uses_no_anti_model_and_the_compound_step_takes_calibrated_scores():
    scores = dict(zip(["svm", "anti", "cosine"], np.random.default_rng(0).normal(size=(3, 3, 5)), strict=True))
    svm, anti, cosine = scores.values()
    calibrations = dict.fromkeys(["svm", "anti"], Calibration((2,), -1))
    calibrations |= dict.fromkeys(["fusion", "anti_fusion"], Calibration((1, 3), 0.5))
    outputs = stream_outputs(["svm", "anti"], True, True) | fusion_outputs([["svm", "anti"], ["cosine"]])
    settings = CompoundSettings()

    def final(name):
        return outputs[name].combine([scores[kind] for kind in outputs[name].inputs], calibrations, settings)

    assert final("fusion") == pytest.approx(svm + 3 * cosine + 0.5)
    assert final("anti_compound") == pytest.approx(compound_llr(2 * anti - 1, settings))
    assert final("fusion_compound") == pytest.approx(compound_llr(anti + 3 * cosine + 0.5, settings))
