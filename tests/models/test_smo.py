import numpy as np
import pytest
from sklearn.svm import SVC

from sv.models.smo import solve_dual


def test_two_points_give_the_line_half_way_between_them():
    points = np.array([3.0, 1.0])
    signed, bias = solve_dual(np.outer(points, points), points > 2, 10, 1e-9)
    assert (signed.tolist(), bias) == ([0.5, -0.5], -2)


@pytest.mark.parametrize("c", [1e-6, 0.1, 100])
@pytest.mark.parametrize(("dim", "positives"), [(2, 60), (10, 1), (300, 15)])
def test_the_scores_are_those_of_libsvm_with_overlapping_classes_and_repeated_vectors(dim, positives, c):
    vectors = np.random.default_rng(dim).normal(size=(120, dim)).astype(np.float32) / np.float32(dim**0.5)
    vectors[[-1, -2]] = vectors[[0, -3]]
    kernel, labels = vectors @ vectors.T, np.arange(120) < positives
    signed, bias = solve_dual(kernel, labels, c, 1e-5)
    expected = SVC(C=c, kernel="precomputed", tol=1e-5).fit(kernel, labels).decision_function(kernel)
    assert kernel @ signed + bias == pytest.approx(expected, abs=1e-4)  # Each solver stops within 1e-5 of the margin.
    assert abs(signed.sum()) < 1e-12 * c * 120 and (np.abs(signed) <= c).all()
