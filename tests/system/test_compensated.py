"""The compensated cosine, on synthetic voices that a room weakens and pushes in one direction."""

import numpy as np
import pytest

from sv.errors import InputError
from sv.models.cosine import joint_whitening, on_sphere
from sv.system.backends.base import Labelled, Training
from sv.system.backends.compensated import CompensatedCosine
from sv.system.backends.cosine import Cosine

DIM = 64
RANDOM = np.random.default_rng(0)
ROOM, *OTHERS = np.eye(DIM)[:4]
VOICES = on_sphere(RANDOM.normal(size=(240, DIM)) * np.repeat([0.2, 1], [4, DIM - 4]))
BACKGROUND, NEW = VOICES[:200], VOICES[200:]


def recorded(voices, room=0.0):
    return np.float32(voices + room * ROOM + RANDOM.normal(0, 0.04 + 0.1 * room, voices.shape))


CLEAN = recorded(BACKGROUND)
PIECES = {
    f"{condition}-{row:08}": recorded(BACKGROUND[row], room) + shift
    for condition, (room, shift) in enumerate(
        zip(RANDOM.random(60), RANDOM.normal(0, 0.1, (60, 3)) @ OTHERS, strict=True)
    )
    for row in RANDOM.choice(200, 8, replace=False)
}


def fitted(kind, pieces=PIECES, without=()):
    plain = Training.of(CLEAN, [f"s{row}" for row in range(200)])
    training = Training(plain.utt2spk, plain.vectors, simulated=lambda: (list(pieces), np.float32([*pieces.values()])))
    backend = kind(training=training.without(without))
    backend.fit_projection()
    backend.fit()
    return backend


def mean_scores(backend, enrolment_room, test_room):
    """Of true speakers, and of strangers."""
    (models,) = backend.enroll(Labelled(recorded(NEW, enrolment_room), [f"{row:02}" for row in range(len(NEW))]))
    scores, is_target = backend.score(models, recorded(NEW, test_room)), np.eye(len(NEW), dtype=bool)
    return scores[is_target].mean(), scores[~is_target].mean()


def test_a_shared_room_does_not_make_strangers_alike():
    assert mean_scores(fitted(Cosine), 0.8, 0.8)[1] > 0.2
    assert abs(mean_scores(fitted(CompensatedCosine), 0.8, 0.8)[1]) < 0.03


def test_a_room_on_one_side_costs_true_speakers_little_and_gives_strangers_nothing():
    plain, compensated = fitted(Cosine), fitted(CompensatedCosine)
    assert mean_scores(plain, 0, 0.8)[0] < 0.7 * mean_scores(plain, 0, 0)[0]
    true, strangers = mean_scores(compensated, 0, 0.8)
    assert true == pytest.approx(mean_scores(compensated, 0, 0)[0], rel=0.15) and abs(strangers) < 0.03


def test_no_mismatch_makes_up_for_more_than_two_fifths_of_the_cosine():
    backend = fitted(CompensatedCosine)
    projection, scores = backend.parameters["projection"], []
    for factor in 0, 1000:
        backend.parameters["projection"] = factor * projection
        scores.append(backend.score(NEW[:5], NEW[5:]))
    assert scores[1] == pytest.approx(scores[0] / 0.6, abs=1e-6)


def test_the_simulated_speech_of_held_out_speakers_is_left_out():
    held_out = {f"s{row}" for row in range(50)}
    spoilt = {key: -vector if int(key[-8:]) < 50 else vector for key, vector in PIECES.items()}
    ours, theirs = (fitted(CompensatedCosine, pieces, held_out).parameters for pieces in (PIECES, spoilt))
    assert all(np.array_equal(ours[name], theirs[name]) for name in ours)
    with pytest.raises(InputError, match="only 3 pieces"):
        fitted(CompensatedCosine, dict(list(PIECES.items())[:3]))


def test_joint_whitening_is_the_inverse_root_of_the_weighted_scatters():
    a, b = np.random.default_rng(1).normal(size=(2, 30, 5)) * [[[1]], [[40]]]
    total = np.eye(5) + 0.4 * 5 * a.T @ a / np.trace(a.T @ a) + 2 * 5 * b.T @ b / np.trace(b.T @ b)
    matrix = joint_whitening((a, 0.4), (b, 2))
    assert matrix @ total @ matrix == pytest.approx(np.eye(5), abs=1e-5)
