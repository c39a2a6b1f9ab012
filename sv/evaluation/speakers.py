"""Who speaks on each side of a trial, which the bootstrap has to know."""

from collections.abc import Sequence

import numpy as np

from sv.arrays import BoolArray, IntArray
from sv.io.lists.trials import Trials

Sides = tuple[IntArray, IntArray]  # A speaker number for each trial's model, and for its test.


def _numbers(names: Sequence[str]) -> IntArray:
    """In the names' order, so that the draws do not depend on the order of the trials."""
    number = {name: i for i, name in enumerate(sorted(set(names)))}
    return np.array([number[name] for name in names], np.int32)


def _by_trial(trials: Trials, numbers: IntArray) -> Sides:
    return numbers[trials.model_index], numbers[len(trials.models) :][trials.test_index]


def named_speakers(trials: Trials, of_models: Sequence[str], of_tests: Sequence[str]) -> Sides:
    """From the name of the speaker of each model and of each test."""
    return _by_trial(trials, _numbers([*of_models, *of_tests]))


def _components(trials: Trials, is_target: BoolArray, nodes: IntArray) -> Sides:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = tuple(side[is_target] for side in _by_trial(trials, nodes))
    graph = coo_array((np.ones(is_target.sum()), links), (nodes.max() + 1,) * 2)
    return _by_trial(trials, connected_components(graph)[1][nodes])


def linked_speakers(trials: Trials, is_target: BoolArray) -> Sides:
    """Models and tests that target trials link count as one speaker.

    So do a model and a test with the same id, as in VoxCeleb, unless the labels show that ids agree only by chance.
    """
    if not set(trials.models).isdisjoint(trials.tests):
        models, tests = _components(trials, is_target, _numbers([*trials.models, *trials.tests]))
        if np.array_equal(models == tests, is_target):
            return models, tests
    ids = [f"model {model}" for model in trials.models] + [f"test {test}" for test in trials.tests]
    return _components(trials, is_target, _numbers(ids))
