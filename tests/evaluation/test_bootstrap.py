import numpy as np
import pytest
from pytest import approx

from sv.evaluation.bootstrap import REPLICATES, Bootstrap, hull_eers
from sv.evaluation.intervals import Estimate
from sv.evaluation.metrics import Detection


def world(rng, models, speakers, tests_each):
    """Synthetic trials in which some speakers are easier than others."""
    model, test = np.divmod(np.arange(models * speakers * tests_each), speakers * tests_each)
    speaker = test % speakers
    is_target = model == speaker
    scores = rng.normal(0, 0.6, len(model)) + rng.normal(0, 0.6, (models, speakers))[model, speaker] + 2 * is_target
    return scores, (is_target, speaker < models, model, speaker)


@pytest.mark.parametrize(("tests_each", "tolerance"), [(4, 1e-6), (100, 0.01)])
def test_replicates_equal_metrics_on_trials_really_repeated(tests_each, tolerance):
    scores, (is_target, known, model, speaker) = world(np.random.default_rng(0), 12, 15, tests_each)
    scores[:3] = -np.inf
    bootstrap = Bootstrap(is_target, known, model, speaker)
    replicates = bootstrap.replicate(scores, prior=0.05, p_known=0.8)
    assert (bootstrap.draws[:12].sum(axis=0) == 12).all() and (bootstrap.draws[12:].sum(axis=0) == 3).all()
    for i in range(0, REPLICATES, 83):
        draw = bootstrap.draws[:, i].astype(int)
        rows = np.repeat(np.arange(len(scores)), draw[model] * np.where(is_target, 1, draw[speaker]))
        system = Detection.of_trials(scores[rows], is_target[rows], known[rows], p_known=0.8)
        assert replicates[:, i] == approx([system.eer(), system.min_cprimary(), system.min_dcf(0.05)], abs=tolerance)


def test_chords_find_the_same_eer_as_isotonic_regression():
    rng = np.random.default_rng(0)
    systems = [Detection(rng.normal(mean, 1, 9).round(), rng.normal(0, 1, 14).round()) for mean in range(-3, 9)]
    thresholds = np.arange(-20.0, 20)
    rates = np.array([(system.p_miss(thresholds), system.p_fa(thresholds)) for system in systems])
    assert hull_eers(rates[:, 0], rates[:, 1]) == approx([system.eer() for system in systems])


def test_interval_is_as_wide_as_the_spread_between_sets_of_speakers():
    rng = np.random.default_rng(0)
    eers, widths = [], []
    for i in range(100):
        scores, trials = world(rng, 30, 36, 8)
        eers.append(Detection.of_trials(scores, trials[0]).eer())
        if i < 8:
            interval = Estimate.of(eers[-1], Bootstrap(*trials).replicate(scores)[0])
            widths.append(interval.high - interval.low)
    assert np.mean(widths) == approx(2 * 1.96 * np.std(eers), rel=0.25)


def test_too_few_speakers_give_no_interval():
    scores, trials = world(np.random.default_rng(0), 4, 20, 5)
    assert Estimate.of(-1, Bootstrap(*trials).replicate(scores)[0]).verdict == "too few speakers"


def test_interval_is_widened_away_from_the_bias_but_not_past_its_limits():
    replicates = np.linspace(0, 0.8, 401)
    assert vars(Estimate.of(0.45, replicates)) == approx({"value": 0.45, "low": 0.02, "high": 0.88})
    assert Estimate.of(0.9, replicates, (0, 1)).high == 1
