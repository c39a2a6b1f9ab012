import numpy as np
import pytest

from sv.models.kernel import RUN_VECTORS, KernelOnDemand, TiledKernel, runs

VECTORS = np.random.default_rng(0).normal(size=(60, 9)).astype(np.float32)
WHOLE = VECTORS @ VECTORS.T / 4
RUNS = slice(0, 13), slice(13, 40), slice(40, 60)


def tiled(parts):
    return TiledKernel([[WHOLE[down, across].copy() for across in parts] for down in parts])


@pytest.mark.parametrize(
    "kernel",
    [
        tiled(RUNS),
        tiled(RUNS[:2]).extended(WHOLE[40:, :40], WHOLE[40:, 40:].copy()),
        KernelOnDemand(VECTORS[:40], VECTORS[40:], 4),
    ],
    ids=["tiles", "extended", "on demand"],
)
@pytest.mark.parametrize("count", [1, 3, 25, 60])
def test_every_form_gives_the_products_of_the_whole_matrix(kernel, count):
    random = np.random.default_rng(count)
    for size in 40, 60:
        rows, weights = np.sort(random.permutation(60)[:count]), random.normal(size=count)
        np.testing.assert_allclose(kernel.among(rows), WHOLE[np.ix_(rows, rows)], atol=1e-5)
        np.testing.assert_allclose(kernel.weighted_sum(rows, weights, size), weights @ WHOLE[rows, :size], atol=1e-4)


@pytest.mark.parametrize("count", [0, 1, RUN_VECTORS, RUN_VECTORS + 1, 24_000])
def test_runs_hold_every_vector_once_and_none_is_too_long(count):
    parts = [range(count)[run] for run in runs(count)]
    assert [row for part in parts for row in part] == list(range(count))
    assert all(0 < len(part) <= RUN_VECTORS for part in parts)
