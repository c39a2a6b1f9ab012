import pytest
from scipy.stats import t

from sv.scoring.student import upper_quantile


@pytest.mark.parametrize("probability", [0.5, 0.2, 0.01, 1e-5, 1e-8])
def test_quantiles_are_those_of_scipy(probability):
    for freedom in [2, 3, *range(10, 51), 1000]:
        # The tail is 1 less a sum that rounds by up to 1e-13, which is 1e-5 of the smallest probability here.
        assert upper_quantile(freedom, probability) == pytest.approx(t.isf(probability, freedom), rel=1e-5, abs=1e-7)
