"""What every back end must do, on synthetic speakers whose recordings differ along a few strong directions."""

import numpy as np
import pytest

from sv.evaluation.metrics import eer
from sv.system.backends import BACKENDS
from sv.system.backends.base import Labelled, Training
from sv.system.scorer import Cohort, Scorer

DIM = 60
RANDOM = np.random.default_rng(0)
CHANNELS = RANDOM.normal(size=(3, DIM)) / 3
SPEAKERS = {f"{group}{n:02}": RANDOM.normal(size=DIM) for group, count in (("b", 90), ("e", 10)) for n in range(count)}
VECTORS = {
    f"{speaker}-{take}": voice + RANDOM.normal(size=3) @ CHANNELS + RANDOM.normal(0, 0.7, DIM)
    for speaker, voice in SPEAKERS.items()
    for take in range(6)
}
ENROLMENT, TESTS = ([utt for utt in VECTORS if utt[0] == "e" and utt[-1] in takes] for takes in ("012", "345"))
IS_TARGET = np.equal.outer(sorted({utt[:3] for utt in ENROLMENT}), [utt[:3] for utt in TESTS])
# Scores are float32 sums of 60 terms, and a solver stops within 1e-5; another order moves them far less than this.
TOLERANCE = 1e-3


def rows(utts):
    return np.array([VECTORS[utt] for utt in utts], np.float32)


def enroll(backend, utts, anti=False):
    return backend.enroll(Labelled(rows(utts), [utt[:3] for utt in utts]), anti)


def simulated():
    utts, shifts = [utt for utt in VECTORS if utt[0] == "b"], np.random.default_rng(1).normal(size=(20, 3)) @ CHANNELS
    return [f"{row % 20}-{utt}" for row, utt in enumerate(utts)], np.float32(
        rows(utts) + np.resize(shifts, (len(utts), DIM))
    )


def new(kind, parameters=None):
    training = Training(lambda role: {utt: utt[:3] for utt in VECTORS if utt[0] == "b"}, rows, simulated=simulated)
    return kind(kind.Options.from_options({"nap-rank": "3"}), parameters, training)


@pytest.fixture(scope="module", params=BACKENDS)
def backend(request):
    fitted = new(BACKENDS[request.param])
    fitted.fit_projection()
    fitted.fit()
    return fitted


def test_each_kind_of_model_tells_new_speakers_apart_with_and_without_normalisation(backend):
    kinds = enroll(backend, ENROLMENT, backend.has_anti_model)
    assert len(kinds) == 1 + backend.has_anti_model
    enrolment = Labelled(rows(ENROLMENT), [utt[:3] for utt in ENROLMENT])
    normalised = Scorer(backend, Cohort.fit(backend)).enroll_and_score(enrolment, rows(TESTS), anti=True)
    for scores in *(backend.score(models, rows(TESTS)) for models in kinds), *normalised:
        assert scores.shape == IS_TARGET.shape and eer(scores[IS_TARGET], scores[~IS_TARGET]) < 0.05


def test_a_score_depends_neither_on_order_nor_on_the_other_models_and_tests(backend):
    together = backend.score(enroll(backend, ENROLMENT)[0], rows(TESTS))
    assert backend.score(enroll(backend, ENROLMENT[::-1])[0], rows(TESTS)) == pytest.approx(together, abs=TOLERANCE)
    alone = backend.score(enroll(backend, ENROLMENT[3:6])[0], rows(TESTS[7:8]))
    assert alone.item() == pytest.approx(together[1, 7], abs=TOLERANCE)


def test_tests_that_were_measured_beforehand_get_the_same_scores(backend):
    (models,), tests = enroll(backend, ENROLMENT), rows(TESTS)
    scores = backend.score_measured(models[1], tests, backend.measure(np.split(tests, [5])))
    assert scores == pytest.approx(backend.score(models, tests)[1], abs=TOLERANCE)


def test_scoring_changes_neither_models_nor_tests(backend):
    (models,), tests = enroll(backend, ENROLMENT), rows(TESTS)
    before = models.copy()
    backend.score(models, tests)
    assert np.array_equal(models, before) and np.array_equal(tests, rows(TESTS))


def test_the_parameters_that_it_declares_are_all_that_it_needs_again(backend):
    assert set(backend.parameters) == {*backend.parameter_names, *["projection"] * bool(backend.projection_folder_name)}
    reloaded = new(type(backend), {name: matrix.copy() for name, matrix in backend.parameters.items()})
    assert all(matrix.ndim == 2 for matrix in reloaded.parameters.values())
    ours, theirs = (
        each.score(enroll(each, ENROLMENT)[0].astype(np.float32), rows(TESTS)) for each in (backend, reloaded)
    )
    assert ours == pytest.approx(theirs, abs=TOLERANCE)


def test_the_cohort_is_the_training_speakers_enrolled_like_anyone_else(backend):
    (plain,) = backend.enroll(backend.training.read("tnorm"))
    assert backend.score(backend.enroll_cohort(), rows(TESTS)) == pytest.approx(
        backend.score(plain, rows(TESTS)), abs=TOLERANCE
    )
