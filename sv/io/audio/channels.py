"""Chooses the channel to read when none is named. The sides of a call are different people, so none are mixed."""

import numpy as np

from sv.arrays import FloatArray
from sv.errors import UnusableError

_CODING_NOISE = 0.01  # Channels that differ by less than this share of their energy are one signal, coded twice.
_FAINT = 1e-6  # A power 60 dB below full scale.


class ChannelComparison:
    """Is shown every block of a recording, and then says which channel stands for them all."""

    def __init__(self) -> None:
        self._products: FloatArray = np.zeros((1, 1))
        self._loudest: FloatArray = np.zeros(1)  # The greatest power of each channel in any block.

    def add(self, block: FloatArray) -> None:
        if block.shape[1] == 1:
            return
        if len(self._loudest) not in (1, block.shape[1]):
            raise UnusableError("the number of its channels changes; choose one with --channel (0 is the first)")
        sides = np.ascontiguousarray(block.T, np.float64)
        self._products = self._products + sides @ sides.T
        self._loudest = np.maximum(self._loudest, sides.var(axis=1))

    def choice(self) -> int:
        """The first channel with sound, if every other is silent or has the same signal at any gain or polarity."""
        if len(self._loudest) == 1:
            return 0
        top = self._loudest.max()
        # A silent channel stays 40 dB below the loudest one, or 20 dB if it is faint as well.
        first, *others = np.flatnonzero(self._loudest >= max(1e-4 * top, min(1e-2 * top, _FAINT)))
        energies = self._products.diagonal()
        if (self._products[first, others] ** 2 < (1 - _CODING_NOISE) * energies[first] * energies[others]).any():
            raise UnusableError(f"has {len(energies)} different channels; choose one with --channel (0 is the first)")
        return int(first)
