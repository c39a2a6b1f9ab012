import numpy as np
import pytest

from sv.errors import InputError
from sv.scoring.norm import Scores, normalise

MODELS, COHORT = ["a", "b", "c1"], ["c1", "c2", "c3", "c4", "c5"]
SEGMENTS = {"z0": "a", "z1": "c1", "z2": "c1", "z3": "c2", "z4": "d", "z5": "e", "z6": "c5"}
TESTS = ["x", "y"]
RANDOM = np.random.default_rng(0)
RAW = {
    (kind, m, x): RANDOM.normal()
    for kind, ms in (("model", MODELS), ("cohort", COHORT))
    for m in ms
    for x in [*TESTS, *SEGMENTS]
}


def z_norm(scores, on_impostors):
    return normalise(scores, on_impostors, scores, on_impostors, "z")


def raw(kind, model, segment):
    return RAW[kind, model, segment]


def standard(value, others):
    return (value - np.mean(others)) / np.std(others)


def z(score):
    return lambda kind, m, x: standard(score(kind, m, x), [score(kind, m, s) for s in SEGMENTS if SEGMENTS[s] != m])


def t(score):
    def normed(kind, m, x):
        return standard(score(kind, m, x), [score("cohort", c, x) for c in COHORT if c not in (m, SEGMENTS.get(x))])

    return normed


def table(kind, models, segments):
    values = np.array([[raw(kind, model, segment) for segment in segments] for model in models])
    return Scores(values, models, list(segments.values()) if segments is SEGMENTS else ())


@pytest.mark.parametrize(("method", "naive"), {"z": z(raw), "t": t(raw), "tz": z(t(raw)), "zt": t(z(raw))}.items())
def test_each_norm_follows_its_definition_and_no_speaker_is_their_own_impostor(method, naive):
    tables = [table(kind, ms, xs) for kind, ms in (("model", MODELS), ("cohort", COHORT)) for xs in (TESTS, SEGMENTS)]
    expected = [[naive("model", model, test) for test in TESTS] for model in MODELS]
    assert normalise(*tables, method).values == pytest.approx(np.array(expected))


def test_a_model_with_under_two_impostors_is_refused():
    with pytest.raises(InputError, match="at least two impostors"):
        z_norm(Scores(np.zeros((1, 1)), ["a"]), Scores(np.array([[1.0, 2, 3]]), ["a"], ["a", "a", "b"]))


def test_equal_impostor_scores_give_finite_results():
    assert np.isfinite(z_norm(Scores(np.ones((1, 1)), ["a"]), Scores(np.zeros((1, 2)), ["a"], ["b", "c"])).values).all()
