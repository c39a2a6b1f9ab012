"""Recursive filters as matrix products. Importing scipy.signal would take longer than filtering hours of speech."""

from functools import cache

import numpy as np

from sv.arrays import FloatArray

Sections = tuple[tuple[float, float, float, float, float], ...]  # b0, b1, b2, a1 and a2 of each biquad.

_BLOCK = 64
_NEGLIGIBLE = 1e-12


@cache
def _block_response(sections: Sections) -> FloatArray:
    """The matrix from a block's samples and the state before it, to its output and the state after it."""
    response = np.eye(_BLOCK + 2 * len(sections))
    for samples in response[:_BLOCK]:
        for (b0, b1, b2, a1, a2), state in zip(sections, np.split(response[_BLOCK:], len(sections)), strict=True):
            output = b0 * samples + state[0]
            state[:] = b1 * samples - a1 * output + state[1], b2 * samples - a2 * output
            samples[:] = output
    return np.ascontiguousarray(response.T)


def recursive_filter(sections: Sections, samples: FloatArray) -> FloatArray:
    """The signal through a cascade of stable biquads that start at rest, in float32."""
    response = _block_response(sections)
    single, count = response.astype(np.float32), -(-len(samples) // _BLOCK)
    blocks = np.zeros((count, _BLOCK), np.float32)
    blocks.ravel()[: len(samples)] = samples
    # Each block's own effect on the state is carried forward by 1, 2, 4 and more blocks, until it has died away.
    states, carry, distance = blocks @ single[:_BLOCK, _BLOCK:], response[_BLOCK:, _BLOCK:], 1
    while distance < count and np.abs(carry).max() > _NEGLIGIBLE:
        states[distance:] += states[:-distance] @ carry.astype(np.float32)
        carry, distance = carry @ carry, 2 * distance
    output = blocks @ single[:_BLOCK, :_BLOCK]
    output[1:] += np.matmul(states[:-1], single[_BLOCK:, :_BLOCK], out=blocks[1:])
    return np.asarray(output.ravel()[: len(samples)])
