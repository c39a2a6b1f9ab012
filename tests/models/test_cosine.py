import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power

from sv.models.cosine import duration_length, on_sphere, partial_whitening
from sv.system.backends import BACKENDS
from sv.system.backends.base import Labelled, Training

RANDOM = np.random.default_rng(0)


def test_partial_whitening_is_the_inverse_root_of_the_smoothed_scatter():
    vectors = RANDOM.normal(size=(5, 8))
    scatter = vectors.T @ vectors
    expected = fractional_matrix_power(np.eye(8) + 0.4 * 8 * scatter / np.trace(scatter), -0.5)
    np.testing.assert_allclose(partial_whitening(vectors, 0.4), expected, atol=1e-6)


@pytest.mark.parametrize("seconds", [1, 3, 30])
def test_the_length_undoes_what_a_short_recording_takes_from_the_cosine(seconds):
    voice, error = on_sphere(RANDOM.normal(size=(2, 100_000)))  # Their own cosine is about 0.003.
    assert duration_length(7 * (voice + error * (2 / seconds) ** 0.5), seconds, 2) @ voice == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("name", ["cosine", "cosine_svm"])
def test_adapting_takes_out_what_all_the_local_voices_share(name):
    home, local = np.float32(RANDOM.normal(size=(2, 200, 64)))
    local += 0.6 * RANDOM.normal(size=64).astype(np.float32)
    training = Training.of(home, list(map(str, range(200))))
    backend = BACKENDS[name](training=training)
    backend.fit()
    (models,) = backend.enroll(Labelled(local[:20].copy(), [f"new{n:02}" for n in range(20)]))
    before = backend.score(models, local[20:100]).mean()
    backend.adapt(local[100:])
    assert abs(backend.score(models, local[20:100]).mean()) < before / 3


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_a_direction_does_not_depend_on_the_scale(scale):
    np.testing.assert_allclose(
        on_sphere(np.array([[3 * scale, 4 * scale], [0, 0]], np.float32)), [[0.6, 0.8], [0, 0]], 1e-6
    )
