"""Runs and neighbourhoods along the time axis. scipy.ndimage has these too, but would slow every tool's start."""

import math
from typing import TypeVar

import numpy as np

from sv.arrays import BoolArray, FloatArray, IntArray

Rows = TypeVar("Rows", FloatArray, BoolArray)


def runs_of(mask: BoolArray) -> IntArray:
    """The start and the end of each run of true values, (runs, 2)."""
    closed = np.concatenate([[False], mask, [False]])
    return np.flatnonzero(closed[1:] != closed[:-1]).reshape(-1, 2)


def sum_around(values: FloatArray | BoolArray, reach: int) -> FloatArray:
    """The sum of each value and of `reach` values on either side."""
    totals = np.zeros(len(values) + 2 * reach + 1)
    totals[reach + 1 :][: len(values)] = values
    totals = totals.cumsum()
    return totals[2 * reach + 1 :] - totals[: len(values)]


def widened(mask: BoolArray, reach: int) -> BoolArray:
    """True within `reach` places of a true value."""
    return sum_around(mask, reach) > 0


def long_runs(mask: BoolArray, length: int) -> BoolArray:
    """The mask without its runs of fewer than `length` values."""
    return lasting(mask, length)


def running(combine: np.ufunc, values: Rows, width: int) -> Rows:
    """The minimum or maximum of each `width` consecutive rows. Each pass doubles the rows that it has combined."""
    done = 1
    while done < width:
        lag = min(done, width - done)
        values, done = combine(values[:-lag], values[lag:]), done + lag
    return values


def lasting(values: Rows, width: int) -> Rows:
    """The part of values from 0 up that lasts for `width` rows or more: a morphological opening."""
    minima = np.zeros((len(values) + width - 1, *values.shape[1:]), values.dtype)
    if len(values) >= width:
        minima[width - 1 : len(values)] = running(np.minimum, values, width)
    return running(np.maximum, minima, width)


def percentile(values: FloatArray, percent: float) -> float:
    """As NumPy's, which spends ten times as long on an utterance's few hundred values."""
    place, ordered = (len(values) - 1) * percent / 100, np.sort(values)
    low, high = float(ordered[math.floor(place)]), float(ordered[math.ceil(place)])
    return low + (high - low) * (place % 1)
