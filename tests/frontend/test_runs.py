import numpy as np
import pytest
from scipy import ndimage

from sv.frontend.runs import lasting, long_runs, percentile, runs_of, sum_around


@pytest.mark.parametrize("length", [1, 6, 7, 50])
def test_neighbourhoods_equal_scipys(length):
    values = np.random.default_rng(length).random((length, 3))
    mask = values[:, 0] > 0.3
    np.testing.assert_array_equal(lasting(values, 7), ndimage.grey_opening(values, (7, 1), mode="constant"))
    np.testing.assert_array_equal(long_runs(mask, 3), ndimage.binary_opening(mask, np.ones(3)))
    np.testing.assert_allclose(sum_around(values[:, 0], 4), ndimage.convolve(values[:, 0], np.ones(9), mode="constant"))
    assert runs_of(mask).tolist() == [[run.start, run.stop] for (run,) in ndimage.find_objects(ndimage.label(mask)[0])]


def test_percentiles_are_numpys():
    random = np.random.default_rng(0)
    for count in 1, 2, 7, 100:
        values = random.normal(size=count)
        for percent in 0, 5, 50, 75, 100:
            assert abs(percentile(values, percent) - np.percentile(values, percent)) < 1e-12
