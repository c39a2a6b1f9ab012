"""The default threshold on simulated populations, whose true error rates can be counted."""

import math

import numpy as np
import pytest

from sv.scoring.compound import CompoundSettings, compound_llr
from sv.scoring.threshold import default_threshold

LOG_99 = math.log(99)
SPEAKERS = 400
# The mean and the spread of same-gender impostors' LLRs, and how much lower they are across genders.
HOME, STRONG_HOME = (-3.2, 1.9, 0.6), (-10, 4.5, 6)
AWAY = {"language": (-1, 2.9, 0.3), "microphone": (2.5, 2.6, 2), "strong system": (-6, 6, 8)}


def population(mean, spread, gap):
    """Impostor LLRs, (speakers, speakers), with effects of each speaker and each pair, and who shares a gender."""
    random = np.random.default_rng(0)
    speaker, (pair, trial) = random.normal(size=SPEAKERS), random.normal(size=(2, SPEAKERS, SPEAKERS))
    unit = 0.35 * np.add.outer(speaker, speaker) + 0.5 * (pair + pair.T) + 0.5 * trial
    same = np.equal.outer(*[np.arange(SPEAKERS) % 2] * 2)
    return mean + spread * unit / unit.std() - gap * ~same, same


def stores(size):
    random = np.random.default_rng(size)
    return [np.split(random.permutation(SPEAKERS), [size]) for _ in range(200)]


@pytest.mark.parametrize("size", [1, 2, 3, 5, 12, 40])
@pytest.mark.parametrize("name", AWAY)
def test_at_most_one_impostor_in_a_hundred_is_accepted_where_log_99_lets_in_more(name, size):
    llrs, same = population(*AWAY[name])
    accepted = []
    for store, others in stores(size):
        impostors = llrs[np.ix_(store, others)][same[np.ix_(store, others)]]
        accepted.append(np.mean(impostors >= default_threshold(llrs[np.ix_(store, store)]).value))
    assert np.mean(accepted) <= 0.01 < np.mean(llrs[same] >= LOG_99)


@pytest.mark.parametrize("size", [1, 2, 5, 12, 40, 200])
@pytest.mark.parametrize("name", AWAY)
def test_at_most_one_stranger_in_a_hundred_is_identified(name, size):
    llrs, _ = population(*AWAY[name])
    identified = []
    for store, others in stores(size):
        best = compound_llr(llrs[np.ix_(store, others)], CompoundSettings()).max(axis=0)
        identified.append(np.mean(best >= default_threshold(llrs[np.ix_(store[:40], store[:40])], size).value))
    assert np.mean(identified) <= 0.01


@pytest.mark.parametrize("home", [HOME, STRONG_HOME])
def test_caution_fades_where_the_llrs_are_calibrated_but_never_goes_below_log_99(home):
    llrs, _ = population(*home)
    few, some, many = (
        np.median([default_threshold(llrs[np.ix_(store, store)]).value for store, _ in stores(size)])
        for size in (1, 12, 40)
    )
    assert few > some >= many == pytest.approx(LOG_99)


def test_no_store_is_as_one_speaker_and_holds_for_a_system_of_any_strength():
    threshold = default_threshold()
    assert threshold == default_threshold(np.full((1, 1), 30.0)) and "cautious" in threshold.reason
    spread = np.linspace(0.5, 20, 100)
    assert ((threshold.value + spread**2 / 2) / spread > 4.5).all()


def test_high_scores_are_believed_even_from_two_speakers():
    assert default_threshold(np.array([[40.0, 19], [20, 40]])).value > 20


@pytest.mark.parametrize("size", [3, 5, 31])
def test_one_person_under_two_names_counts_once(size):
    llrs = population(*HOME)[0][:size, :size]
    llrs[0, -1] = llrs[-1, 0] = 25
    assert default_threshold(llrs) == default_threshold(llrs[:-1, :-1])


def test_three_speakers_who_share_a_channel_are_not_taken_for_one_person():
    llrs = population(*HOME)[0][:12, :12]
    before = default_threshold(llrs).value
    llrs[:3, :3] += 20
    assert default_threshold(llrs).value > before + 5


def test_an_adapted_system_has_the_thresholds_of_bayes():
    assert default_threshold(np.full((3, 3), 9.0), adapted=True).value == pytest.approx(LOG_99)
    assert default_threshold(None, 1000, adapted=True).value == pytest.approx(math.log(0.9995 / 0.0005))


def test_a_pretrained_network_needs_less_caution_but_high_impostor_scores_still_raise_its_threshold():
    assert default_threshold(pretrained=True).value == pytest.approx(default_threshold().value - 3.5)
    high = np.random.default_rng(0).normal(6, 2, (12, 12))
    assert default_threshold(high, pretrained=True) == default_threshold(high)
