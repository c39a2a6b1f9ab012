"""The LLR from which a voice in an archive is likely to be the speaker who is sought."""

import math
from statistics import NormalDist

from sv.arrays import FloatArray

_LEAST_VOICES = 200  # A smaller archive gets about the threshold of a single verification.
_LEAST_STRANGERS, _PASSES = 10, 3
# The chance that any stranger passes, were their LLRs normal. Without a network they have a much longer tail.
_CHANCE, _CHANCE_PRETRAINED = 0.0005, 0.05


def hit_threshold(count: int, sample: FloatArray, pretrained: bool) -> float:
    """If one of `count` voices is the speaker, an LLR of log(count) gives even odds.

    That holds where the LLRs are calibrated. Recordings that share a room or a line all score higher, so it is raised
    above the strangers in a `sample` of the archive's LLRs. Whoever falls short of it is taken for a stranger.
    """
    threshold = least = math.log(max(count, _LEAST_VOICES))
    deviations = -NormalDist().inv_cdf((_CHANCE_PRETRAINED if pretrained else _CHANCE) / count)
    for _ in range(_PASSES):
        if len(strangers := sample[sample < threshold]) >= _LEAST_STRANGERS:
            threshold = max(least, float(strangers.mean() + deviations * strangers.std()))
    return threshold
