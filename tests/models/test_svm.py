import numpy as np
import pytest
from sklearn.svm import SVC

from sv.errors import InputError
from sv.models.svm import SvmSettings, SvmTrainer, svm_scores, targets_of

RANDOM = np.random.default_rng(0)
DIM = 400
BACKGROUND = (5 + RANDOM.normal(size=(700, DIM))).astype(np.float32)
SPEAKERS = [f"b{row // 5}" for row in range(700)]
MODELS = ["x"] * 4 + ["b3"] * 3 + ["y"] * 40
ENROLMENT = (5 + RANDOM.normal(size=(len(MODELS), DIM))).astype(np.float32)
TESTS = (5 + RANDOM.normal(size=(20, DIM))).astype(np.float32)


def train(enrolment=ENROLMENT, models=MODELS, c=1.0, anti=False, speaker_of=None):
    trainer = SvmTrainer(BACKGROUND.copy(), SPEAKERS, SvmSettings(c=c))
    targets = targets_of(models, speaker_of)
    return dict(zip(targets, trainer.train(enrolment.copy(), list(targets.values()), anti=anti)[-1], strict=True))


def plain_svm(positives, negatives, c=1.0):
    """Scores of a linear SVC on the whole problem, with the background's mean square distance as the unit."""
    unit = np.sqrt(BACKGROUND.var(axis=0, dtype=float).sum())
    labels = np.r_[np.ones(len(positives)), np.zeros(len(negatives))]
    svm = SVC(kernel="linear", C=c, tol=1e-6).fit((np.vstack([positives, negatives]) - 5) / unit, labels)
    return svm.decision_function((TESTS - 5) / unit)


@pytest.fixture(autouse=True, params=["kernel matrix", "products on demand"])
def kernel(request, monkeypatch):
    monkeypatch.setattr("sv.models.svm._PRODUCTS_PER_SVM", np.inf if request.param == "kernel matrix" else 0)


@pytest.mark.parametrize("anti", [False, True])
@pytest.mark.parametrize("c", [0.1, 10])
def test_collapsed_svms_equal_whole_problems_without_the_targets_own_recordings(anti, c):
    for model, svm in train(c=c, anti=anti).items():
        own = np.array(MODELS) == model
        negatives = np.vstack([BACKGROUND[np.array(SPEAKERS) != model], ENROLMENT[~own & anti]])
        assert svm_scores(svm[None], TESTS)[0] == pytest.approx(plain_svm(ENROLMENT[own], negatives, c), abs=5e-4)


def test_a_cohort_drawn_from_the_background_leaves_each_speaker_out_of_their_own_negatives():
    svms = SvmTrainer(BACKGROUND.copy(), SPEAKERS, SvmSettings()).train_cohort([targets_of(SPEAKERS)["b7"]])
    own = np.array(SPEAKERS) == "b7"
    assert svm_scores(svms, TESTS)[0] == pytest.approx(plain_svm(BACKGROUND[own], BACKGROUND[~own]), abs=5e-4)


def test_a_model_named_after_an_utterance_still_leaves_its_speaker_out():
    svm = train(ENROLMENT[:1], ["utt"], speaker_of={"utt": "b3"})["utt"]
    expected = plain_svm(ENROLMENT[:1], BACKGROUND[np.array(SPEAKERS) != "b3"])
    assert svm_scores(svm[None], TESTS)[0] == pytest.approx(expected, abs=5e-4)


def test_a_classical_svm_does_not_depend_on_who_else_enrols():
    np.testing.assert_allclose(train(ENROLMENT[:4], MODELS[:4])["x"], train()["x"], atol=1e-5)


def test_one_target_vector_scores_above_fifty_impostors():
    trainer = SvmTrainer(BACKGROUND[:50].copy(), SPEAKERS[:50], SvmSettings())
    scores = svm_scores(
        trainer.train(ENROLMENT[:1].copy(), list(targets_of(["x"]).values()))[0],
        np.vstack([ENROLMENT[:1], BACKGROUND[:50]]),
    )
    assert scores.argmax() == 0


def test_a_background_of_only_the_target_is_refused():
    trainer = SvmTrainer(BACKGROUND[:5].copy(), ["x"] * 5, SvmSettings())
    with pytest.raises(InputError, match="no speaker other than x"):
        trainer.train(ENROLMENT[:1].copy(), list(targets_of(["x"]).values()))[0]


def test_one_trainer_serves_enrolments_of_any_size_in_turn():
    trainer, expected = SvmTrainer(BACKGROUND.copy(), SPEAKERS, SvmSettings()), train()
    for rows, model in (slice(0, 4), "x"), (slice(7, None), "y"), (slice(4, 7), "b3"):
        (svms,) = trainer.train(ENROLMENT[rows].copy(), list(targets_of(MODELS[rows]).values()))
        np.testing.assert_allclose(svms[0], expected[model], atol=1e-4)  # The solver stops within 1e-5 of the margin.
