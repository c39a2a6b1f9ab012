import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from sv.frontend.recursive import recursive_filter

SLOW = [[0.004, 0, 0, 1, -0.996, 0]] * 2


@pytest.mark.parametrize("sections", [butter(2, [0.05, 0.85], "band", output="sos"), SLOW], ids=["band", "slow"])
@pytest.mark.parametrize("length", [1, 64, 65, 20001])
def test_the_result_is_scipys(sections, length):
    """An output is a float32 sum of some 70 terms, each below 4, so it is off by some parts in a million at most."""
    samples = np.random.default_rng(0).normal(1, 1, length).astype(np.float32)
    output = recursive_filter(tuple(map(tuple, np.delete(sections, 3, axis=1))), samples)
    np.testing.assert_allclose(output, sosfilt(sections, samples.astype(float)), rtol=0, atol=1e-5)
