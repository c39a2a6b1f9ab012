import numpy as np
import pytest

from sv.models.eigen import leading_eigenpairs


def with_spectrum(values, rows, columns):
    """A matrix F, and the eigenvectors of F F' as rows, for these eigenvalues."""
    random = np.random.default_rng(rows)
    left, right = (np.linalg.qr(random.normal(size=(size, len(values))))[0] for size in (rows, columns))
    return (left * np.sqrt(values) @ right.T).astype(np.float32), left.T


# The sizes take the direct solver, Lanczos on the formed matrix, and Lanczos on its factor.
@pytest.mark.parametrize("rows", [400, 900, 2600])
def test_the_subspace_is_the_true_one_where_the_spectrum_has_no_gap(rows):
    spectrum = np.arange(1, 401) ** -0.8
    factor, truth = with_spectrum(spectrum, rows, 500)
    values, vectors = leading_eigenpairs(factor, 40)
    np.testing.assert_allclose(values, spectrum[:40], rtol=1e-5)
    np.testing.assert_allclose(vectors @ vectors.T, np.eye(40), atol=1e-6)
    # The sine of the widest angle is at most the residual, 2e-5 of the last value, over the gap, 0.02 of it.
    assert np.linalg.norm(vectors @ truth[40:].T, 2) < 1e-3


@pytest.mark.parametrize("rows", [900, 2600])
@pytest.mark.parametrize("spectrum", [[5, 4, 3], [2] * 10 + [1] * 50, [1e4] + [1] * 9 + [0.5] * 50])
def test_low_rank_and_repeated_or_far_apart_eigenvalues(rows, spectrum):
    factor, truth = with_spectrum(np.array(spectrum, float), rows, 100)
    values, vectors = leading_eigenpairs(factor, 10)
    found = min(10, len(spectrum))
    np.testing.assert_allclose(values, [*spectrum, *[0] * 10][:10], atol=1e-6 * spectrum[0])  # That of float32.
    np.testing.assert_allclose(np.linalg.norm(vectors[:found] @ truth[:found].T, axis=1), 1, atol=1e-4)
