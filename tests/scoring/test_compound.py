import numpy as np
import pytest
from scipy.special import logsumexp

from sv.scoring.compound import CompoundSettings, compound_llr


def test_worked_example():
    result = compound_llr(np.array([[2.0], [0], [-1]]), CompoundSettings())
    assert result.ravel() == pytest.approx([2.1720, -0.8917, -1.9545], abs=1e-4)


@pytest.mark.parametrize("scale", [1, 30, 2000])
@pytest.mark.parametrize("p_known", [0, 0.3, 1])
def test_it_equals_the_sum_over_the_others_even_when_one_score_dominates(scale, p_known):
    llrs = scale * np.random.default_rng(0).normal(size=(6, 40))
    llrs[1, :5] = llrs[0, :5]
    weights = np.r_[np.full(5, p_known / 5), 1 - p_known][:, None]
    others = (np.vstack([np.delete(llrs, model, 0), np.zeros(40)])[weights[:, 0] > 0] for model in range(6))
    expected = llrs - [logsumexp(rest, axis=0, b=weights[weights[:, 0] > 0]) for rest in others]
    assert compound_llr(llrs, CompoundSettings(p_known)) == pytest.approx(expected, abs=1e-9)


def test_models_compete_within_their_gender_and_a_lone_one_keeps_its_scores():
    llrs = np.array([[2.0], [9], [0], [-1]])
    result = compound_llr(llrs, CompoundSettings(), ["f", "m", "f", "f"])
    assert result.ravel() == pytest.approx([2.1720, 9, -0.8917, -1.9545], abs=1e-4)
