from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from sv.errors import InputError, UnusableError
from sv.frontend.postprocess import PostprocessSettings, add_deltas, postprocess, rasta

NOTHING = PostprocessSettings(rasta=False, delta_order=0, norm_means=False, norm_vars=False)


def features(frames):
    return np.random.default_rng(frames).normal(20, 5, (frames, 3)).astype(np.float32)


@pytest.mark.parametrize("pole", [0, 0.94, 0.98, 0.999])
@pytest.mark.parametrize("frames", [1, 3, 4, 5, 3000])
def test_rasta_matches_its_recursion(pole, frames):
    x, y = features(frames), np.zeros((frames, 3))
    for t in range(4, frames):
        y[t] = pole * y[t - 1] + 0.2 * x[t] + 0.1 * x[t - 1] - 0.1 * x[t - 3] - 0.2 * x[t - 4]
    np.testing.assert_allclose(rasta(x, pole), y, atol=1e-4)


@pytest.mark.parametrize(("order", "window", "frames"), [(1, 1, 9), (2, 2, 30), (2, 3, 2), (3, 2, 1)])
def test_deltas_match_repeated_regression_on_repeated_ends(order, window, frames):
    x, lags, kernel, expected = features(frames), np.arange(-window, window + 1), np.ones(1), []
    for _ in range(order + 1):
        offsets = np.arange(len(kernel)) - len(kernel) // 2
        expected.append([kernel @ x[np.clip(t + offsets, 0, frames - 1)] for t in range(frames)])
        kernel = np.convolve(kernel, lags / (lags @ lags))
    np.testing.assert_allclose(add_deltas(x, order, window), np.hstack(expected), atol=1e-5)


def test_filters_see_all_frames_and_normalisation_only_the_selected():
    x, voiced = features(200), np.arange(200) % 50 > 20
    selected = add_deltas(rasta(x, 0.98), 2, 2)[voiced]
    out = postprocess(x, voiced, PostprocessSettings())
    assert out.dtype == np.float32
    np.testing.assert_allclose(out, (selected - selected.mean(axis=0)) / selected.std(axis=0), atol=1e-5)


@pytest.mark.parametrize(("means", "variances"), list(product([False, True], repeat=2)))
def test_mean_and_variance_are_switched_separately_and_the_input_is_kept(means, variances):
    x = features(50)
    out = postprocess(x, None, replace(NOTHING, norm_means=means, norm_vars=variances))
    np.testing.assert_allclose(out, (x - means * x.mean(axis=0)) / (x.std(axis=0) if variances else 1), atol=1e-5)
    np.testing.assert_array_equal(x, features(50))


@pytest.mark.parametrize("frames", [1, 40])
def test_constant_features_become_zeros(frames):
    assert not postprocess(np.full((frames, 3), 0.1, np.float32), None, PostprocessSettings(rasta=False)).any()


def test_no_voiced_frames_is_unusable():
    with pytest.raises(UnusableError, match="no speech"):
        postprocess(features(9), np.zeros(9, bool), NOTHING)


def test_decisions_of_another_length_are_an_error_and_not_a_skip():
    with pytest.raises(InputError, match="9 frames of features but 8") as caught:
        postprocess(features(9), np.zeros(8, bool), NOTHING)
    assert not isinstance(caught.value, UnusableError)


def test_origin_names_only_the_steps_in_use():
    assert PostprocessSettings().origin() == "rasta0.98+deltas2x2+means+vars"
    assert replace(NOTHING, rasta_pole=0.5, delta_window=3).origin() == "none"


def test_drop_c0_removes_the_first_coefficient_and_its_derivative():
    x, deltas = features(20), replace(NOTHING, delta_order=1)
    whole = postprocess(x, None, deltas)
    np.testing.assert_allclose(postprocess(x, None, replace(deltas, drop_c0=True)), whole[:, [1, 2, 4, 5]], atol=1e-5)
