import numpy as np
import pytest

from sv.errors import InputError
from sv.scoring.calibration import Calibration, train_calibration
from sv.scoring.compound import CompoundSettings, compound_llr
from sv.scoring.systems import final_scores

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


def test_scores_that_favour_impostors_are_not_turned_round():
    with pytest.raises(InputError, match="cannot be calibrated"):
        train_calibration([-1.0 * IS_TARGET], IS_TARGET)


def test_fusion_uses_no_anti_model_and_the_compound_step_takes_calibrated_scores():
    svm, svm2, anti, anti2 = np.random.default_rng(0).normal(size=(4, 3, 5))
    calibrations = dict.fromkeys(["svm", "anti"], Calibration((2,), -1))
    calibrations |= dict.fromkeys(["fusion", "anti_fusion"], Calibration((1, 3), 0.5))
    settings, normalised = CompoundSettings(), {"svm": [svm, svm2], "anti": [anti, anti2]}
    scores = final_scores(normalised, calibrations, settings)
    assert scores["fusion"] == pytest.approx(svm + 3 * svm2 + 0.5)
    assert scores["anti_compound"] == pytest.approx(compound_llr(2 * anti - 1, settings))
    assert scores["fusion_compound"] == pytest.approx(compound_llr(anti + 3 * anti2 + 0.5, settings))
    assert final_scores(normalised, {}, settings)["svm_compound"] == pytest.approx(compound_llr(svm, settings))
    assert final_scores(normalised, {}, None).keys() == {"svm", "anti"}
