import tracemalloc

import numpy as np
import pytest

from sv.errors import InputError
from sv.models.nap import NapSettings, project, train_nap


def recordings(count, dim, seed=0):
    """Speakers far apart, whose sessions differ mostly in three directions."""
    random = np.random.default_rng(seed)
    speakers = random.integers(count // 4, size=count)
    sessions = random.normal(size=(count, 3)) * [3, 2, 1] @ random.normal(size=(3, dim))
    vectors = 10 * random.normal(size=(count, dim))[speakers] + sessions + random.normal(0, 0.1, (count, dim))
    return vectors.astype(np.float32), [f"s{speaker}" for speaker in speakers]


@pytest.mark.parametrize(("count", "dim"), [(40, 200), (300, 20), (600, 700)])
def test_nap_spans_the_leading_eigenvectors_of_the_within_speaker_scatter(count, dim):
    vectors, speakers = recordings(count, dim)
    scatter = np.zeros((dim, dim))
    for speaker in set(speakers):
        own = vectors[np.array(speakers) == speaker].astype(float)
        scatter += (own - own.mean(axis=0)).T @ (own - own.mean(axis=0))
    leading = np.linalg.eigh(scatter)[1][:, -3:]
    nap = train_nap(vectors.copy(), speakers, NapSettings(rank=3))
    np.testing.assert_allclose(nap.T @ nap, leading @ leading.T, atol=1e-5)
    np.testing.assert_allclose(project(vectors.copy(), nap), vectors - vectors @ leading @ leading.T, atol=1e-3)


def test_no_supervector_square_matrix_is_formed():
    vectors, speakers = recordings(24, 49_152)
    tracemalloc.start()
    train_nap(vectors, speakers, NapSettings(rank=3))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * vectors.nbytes


def test_a_rank_that_the_data_cannot_show_is_refused_or_lowered(caplog):
    vectors, speakers = recordings(8, 50)[0], list("aaabbbcd")
    with pytest.raises(InputError, match="allow rank 4"):
        train_nap(vectors.copy(), speakers, NapSettings(rank=5))
    assert train_nap(vectors.copy(), speakers, NapSettings(rank=5, shrink=True)).shape == (2, 50)
    assert "rank 2 instead of 5" in caplog.text


def test_speakers_with_one_recording_each_give_a_nap_that_removes_nothing():
    vectors = recordings(8, 50)[0]
    nap = train_nap(vectors.copy(), list("abcdefgh"), NapSettings(shrink=True))
    np.testing.assert_array_equal(project(vectors.copy(), nap), vectors)


def test_repeated_recordings_give_no_made_up_directions():
    with pytest.raises(InputError, match="fewer than 2 directions"):
        train_nap(np.repeat(recordings(4, 50)[0], 2, axis=0), list("aabbccdd"), NapSettings(rank=2))


def test_the_subspace_is_the_true_one_where_the_spectrum_has_no_gap():
    random = np.random.default_rng(0)
    left, right = (np.linalg.qr(random.normal(size=(size, 400)))[0] for size in (1300, 500))
    half = (left * np.arange(1, 401) ** -0.4 @ right.T).astype(np.float32)
    nap = train_nap(np.vstack([half, -half]), [f"s{row}" for row in range(1300)] * 2, NapSettings(rank=40))
    np.testing.assert_allclose(nap @ nap.T, np.eye(40), atol=1e-5)
    # The sine of the widest angle is at most the residual, under 2e-5 of the last value, over the gap, 0.02 of it.
    assert np.linalg.norm(nap @ right[:, 40:], 2) < 1e-3


def test_recordings_that_differ_in_one_direction_give_no_second_one():
    vectors = np.outer(np.arange(40), np.eye(50)[0]).astype(np.float32)
    with pytest.raises(InputError, match="fewer than 5 directions"):
        train_nap(vectors, list("ab" * 20), NapSettings(rank=5))
