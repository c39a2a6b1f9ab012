import tracemalloc

import numpy as np
import pytest

from sv.models.gmm import Accumulator, DiagGmm, MapSettings, adapt_means
from sv.models.supervectors import supervector
from tests.models import naive


@pytest.mark.parametrize("offset", [0, 10_000])
def test_likelihoods_and_statistics_follow_the_definition_even_far_from_zero(offset):
    gmm = naive.random_gmm(0, offset=offset)
    frames = naive.draw(gmm, 500, 1)
    weights, exact = naive.posteriors(gmm, frames), frames.astype(float)
    assert gmm.log_likelihood(frames) == pytest.approx(naive.log_likelihood(gmm, frames), abs=1e-4)
    accumulator = Accumulator(gmm).add(frames)
    stats = accumulator.stats()
    assert accumulator.log_likelihood == pytest.approx(naive.log_likelihood(gmm, frames).sum(), rel=1e-5)
    assert stats.occupancies == pytest.approx(weights.sum(axis=0), abs=1e-3)
    means = weights.T @ exact / weights.sum(axis=0)[:, None]
    variances = np.einsum("tg,tgd->gd", weights, (exact[:, None] - means) ** 2) / weights.sum(axis=0)[:, None]
    ours = stats.sums / stats.occupancies[:, None]
    assert ours == pytest.approx(means, abs=1e-3)
    assert stats.squares / stats.occupancies[:, None] - ours**2 == pytest.approx(variances, rel=1e-3)


def test_statistics_do_not_depend_on_how_utterances_are_shared_out():
    gmm = naive.random_gmm(0)
    utterances = [naive.draw(gmm, 50 + 30 * seed, seed) for seed in range(6)]
    whole, parts = Accumulator(gmm), [Accumulator(gmm) for _ in range(3)]
    for index, frames in enumerate(utterances):
        whole.add(frames)
        parts[index % 3].add(frames)
    summed = parts[0].stats() + parts[1].stats() + parts[2].stats()
    np.testing.assert_allclose(summed.squares, whole.stats().squares, rtol=1e-13)


def test_a_long_utterance_never_holds_all_its_posteriors():
    gmm = naive.random_gmm(0, size=256, dim=20)
    frames = naive.draw(gmm, 100_000, 1)
    Accumulator(gmm).add(frames[:10])
    tracemalloc.start()
    Accumulator(gmm).add(frames)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(frames) * gmm.size * 4 / 5


def test_map_and_kl_scaling_on_a_worked_example():
    ubm = DiagGmm(np.array([0.25, 0.75]), np.array([[0.0], [100.0]]), np.array([[4.0], [9.0]]))
    frames = np.full((4, 1), 5, np.float32)  # All belong to the first Gaussian: (4 * 5 + 16 * 0) / 20 = 1.
    settings = MapSettings(relevance=16)
    assert adapt_means(ubm, Accumulator(ubm).add(frames).stats(), settings).ravel() == pytest.approx([1, 100])
    assert supervector(ubm, frames, settings) == pytest.approx([0.5 * 1 / 2, np.sqrt(0.75) * 100 / 3])


def test_squared_distance_of_supervectors_is_twice_the_kl_bound():
    ubm, settings = naive.random_gmm(0), MapSettings()
    frames = [naive.draw(naive.random_gmm(seed), 300, seed) for seed in (1, 2)]
    a, b = (adapt_means(ubm, Accumulator(ubm).add(own).stats(), settings) for own in frames)
    bound = sum(w * 0.5 * ((x - y) ** 2 / v).sum() for w, x, y, v in zip(ubm.weights, a, b, ubm.variances, strict=True))
    first, second = (supervector(ubm, own, settings) for own in frames)
    assert ((first - second) ** 2).sum() == pytest.approx(2 * bound, rel=1e-4)
