"""The default threshold, on worked examples and on random stores."""

import math

import numpy as np
import pytest

from sv.scoring.threshold import Threshold, anyone_llr, claim_threshold, speaker_threshold

USUAL = Threshold(5, "usual", "say more")


def value(llrs, likeness, is_familiar=False):
    return speaker_threshold(np.array(llrs, float), np.array(likeness, float), 3.5, is_familiar).value


def test_like_strangers_lower_it_towards_the_least_and_high_ones_raise_it():
    assert value([-3], [1]) == 3.5 + 2.5
    assert value([-3] * 20, [0.5] * 20) == 3.5 + 0.25
    assert value([10, 10, -3], [1, 1, 0]) == 15.5 + 1.25


@pytest.mark.parametrize("likeness", [[], [0] * 30, [0.001] * 30])
def test_without_like_strangers_no_llr_will_do_and_the_reason_names_the_ways_out(likeness):
    threshold = speaker_threshold(np.full(len(likeness), -9.0), np.array(likeness), 3.5, is_familiar=False)
    decision, reason = threshold.decide(1000)
    assert decision == "uncertain" and "%" not in reason
    assert all(way in reason for way in ("pretrained", "adapt_system.py", "--threshold"))


def test_familiar_audio_needs_no_strangers_and_they_can_only_raise_its_threshold():
    assert value([], [], True) == value([-9] * 30, [1] * 30, True) == 3.5
    assert value([4, 4], [0, 0], True) == pytest.approx(6.2)


@pytest.mark.parametrize("is_familiar", [False, True])
def test_unlike_strangers_never_lower_it(is_familiar):
    random, raised = np.random.default_rng(0), 0
    for count in random.integers(0, 8, 300):
        llrs, likeness, unlike = random.normal(0, 5, count), random.random(count), random.normal(0, 5, 3)
        before, after = value(llrs, likeness, is_familiar), value([*llrs, *unlike], [*likeness, 0, 0, 0], is_familiar)
        assert after >= before - 1e-9  # The likeness is summed in another order.
        raised += after > before + 1
    assert raised > 30


def test_the_speaker_under_a_second_name_counts_for_nothing():
    assert value([40, -3, -1], [1, 0.5, 0.5]) == value([-3, -1], [0.5, 0.5])
    assert value([40], [1]) > 40  # Alone, they may be two people who share a room.


def test_only_evidence_against_rejects_unless_the_user_gave_the_threshold():
    assert [USUAL.decide(llr)[0] for llr in (5, 4.9, 0, -0.1)] == ["accept", "uncertain", "uncertain", "reject"]
    assert USUAL.decide(1)[1] == "usual; say more" and USUAL.decide(1, evidence=-1)[0] == "reject"
    assert [Threshold(5, "given").decide(llr)[0] for llr in (5, 4.9)] == ["accept", "reject"]
    assert Threshold(-2, "given").decide(-1)[0] == "accept"


def test_a_score_that_one_stretch_does_not_support_is_uncertain():
    assert claim_threshold(USUAL, 20, lambda: [15, 9, 12]).decide(20)[0] == "accept"
    assert claim_threshold(USUAL, 20, list) == USUAL
    decision, reason = claim_threshold(USUAL, 20, lambda: [45, -3, 0]).decide(20)
    assert decision == "uncertain" and "greeting" in reason
    assert claim_threshold(USUAL, 4, lambda: pytest.fail("the stretches cost time")) == USUAL


def test_a_candidate_far_above_the_second_needs_only_what_verification_does():
    assert claim_threshold(USUAL, 5, list, runner_up=0.9) == USUAL
    assert claim_threshold(USUAL, 5, list, runner_up=4).value == 6.75
    decision, reason = claim_threshold(USUAL, 12, list, runner_up=11.5).decide(12)
    assert decision == "uncertain" and "second candidate" in reason


def test_the_evidence_for_anyone_is_the_mean_likelihood_ratio():
    assert anyone_llr(np.log([[6], [1], [2]])) == pytest.approx(math.log(3))
    assert anyone_llr(np.array([1000.0, -1000.0])) == pytest.approx(1000 - math.log(2))
