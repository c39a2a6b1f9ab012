"""A threshold that at most 1 % of impostors pass, even on audio for which the LLRs were not calibrated.

A calibrated LLR reaches log 99 for at most 1 % of impostors. On other microphones or languages, all voices share
something that the system takes for a speaker's own, so impostors score higher. Enrolled speakers are impostors to one
another, and their scores on each other show by how much. The threshold is a Student-t prediction bound from those
scores and a cautious prior, so it is wide with few speakers and narrows as more are enrolled.
"""

import math
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray

FALSE_ACCEPTS = 0.01
CALIBRATED = math.log((1 - FALSE_ACCEPTS) / FALSE_ACCEPTS)

# The prior, with what its centre and its spread are worth in speakers. On its own it gives a threshold of 11.5. That
# suits a system of any strength: calibrated Gaussian impostor LLRs of spread d have the mean -d^2 / 2, so a score k
# spreads above their mean is at most k^2 / 2, and 11.5 allows k = 4.8, twice what 1 % needs on the training audio.
_PRIOR_CENTRE, _CENTRE_WEIGHT = 3.0, 2
_PRIOR_SPREAD, _SPREAD_WEIGHT = 2.5, 10
# A pretrained network has heard many channels and languages, so new ones raise its impostors less. This gives 8.0.
_PRETRAINED_CENTRE = -0.5
# Calibrated LLRs have a variance of twice the size of their mean, and other audio about doubles it. This widens the
# prior for a strong system, whose impostors lie far from zero.
_VARIANCE_PER_CENTRE = 4

# The upper quartile of a standard normal variable, and the mean square by which values above it exceed it.
_QUARTILE, _SQUARE_ABOVE_QUARTILE = 0.6745, 0.5976


@dataclass(frozen=True)
class Threshold:
    """The least LLR that is accepted, and a line for the user that says why."""

    value: float
    reason: str


def _predict(quartile: float, variance: float, prior: tuple[float, float], observations: int, attempts: int) -> float:
    """The LLR that an impostor who is tried against `attempts` speakers reaches with probability 1 %.

    Args:
        prior: Its centre and its variance.
    """
    from scipy.special import stdtrit  # The quantiles of Student's t distribution.

    prior_centre, prior_variance = prior
    # The prior may raise the centre, but it never argues against scores that are worse than it expects.
    centre = quartile + max(prior_centre - quartile, 0) * _CENTRE_WEIGHT / (_CENTRE_WEIGHT + observations)
    freedom = _SPREAD_WEIGHT + max(observations - 1, 0)
    variance += (prior_variance - variance) * _SPREAD_WEIGHT / freedom
    spread = math.sqrt(variance * (1 + 1 / (_CENTRE_WEIGHT + observations)))
    single = centre + spread * float(stdtrit(freedom, 1 - FALSE_ACCEPTS))
    if attempts == 1:
        return single
    # The attempts share the 1 %. They meet the store's own mix of genders, so they are measured from the middle of
    # its scores and not from their upper quartile.
    shared = centre + spread * (float(stdtrit(freedom, 1 - FALSE_ACCEPTS / attempts)) - _QUARTILE)
    # A compound LLR exceeds its simple one by up to log 2. A few speakers say little about the tail, so the odds
    # are also divided among the first three.
    return max(shared, single + math.log(2 * min(attempts, 3)))


def _bound(scores: FloatArray, attempts: int, prior_centre: float) -> float:
    """The prediction from the top quarter of the speakers' scores on each other.

    About half of the pairs may cross genders and score lower, so the upper quartile of all pairs is a safe centre for
    impostors of the speaker's own gender.
    """
    from_prior = _predict(prior_centre, 0, (prior_centre, _PRIOR_SPREAD**2), 0, attempts)
    if len(scores) < 2:
        return from_prior
    pairs = scores[~np.eye(len(scores), dtype=bool)]
    quartile = float(np.quantile(pairs, 0.75))
    variance = float(np.mean((pairs[pairs >= quartile] - quartile) ** 2)) / _SQUARE_ABOVE_QUARTILE
    # The pairs share their speakers, so each speaker after the first counts as just one observation.
    plain, widened = (
        _predict(quartile, variance, (prior_centre, prior_variance), len(scores) - 1, attempts)
        for prior_variance in (_PRIOR_SPREAD**2, _VARIANCE_PER_CENTRE * abs(quartile))
    )
    # Low scores hint at a strong system, but that is no cause for more caution than having no scores at all.
    return max(plain, min(widened, from_prior) if quartile < 0 else widened)


def _without_second_names(scores: FloatArray) -> FloatArray:
    """Leave out one of any two speakers who are each other's nearest, and far closer than the rest can explain.

    They are one person under two names. That takes a third speaker to tell: two alone may just share a microphone.
    """
    if len(scores) < 3:
        return scores
    speakers = np.arange(len(scores))
    closeness = np.where(np.eye(len(scores), dtype=bool), -np.inf, (scores + scores.T) / 2)
    nearest = closeness.argmax(axis=1)
    suspect = (nearest[nearest] == speakers) & (nearest < speakers)
    limit = max(CALIBRATED, _bound(scores[np.ix_(~suspect, ~suspect)], len(scores), _PRIOR_CENTRE))
    keep = ~suspect | (closeness.max(axis=1) <= limit)
    return np.asarray(scores[np.ix_(keep, keep)])


def default_threshold(
    scores: FloatArray | None = None, attempts: int = 1, *, adapted: bool = False, pretrained: bool = False
) -> Threshold:
    """The threshold for a user who gave no prior. It is never below that of a calibrated LLR.

    Args:
        scores: (speakers, speakers): the LLR of each one's model on each one's speech. None if there is no store.
        attempts: How many speakers a recording is tried against: 1 to verify, and all who are enrolled to identify.
        adapted: The system was fitted to the user's audio, so its LLRs are taken at their word.
        pretrained: Its score comes from a pretrained network alone.
    """
    # However many are enrolled, a stranger keeps half of the prior.
    least = max(CALIBRATED, math.log(2 * attempts - 1))
    if adapted:
        return Threshold(least, "the system is adapted to this audio, so its LLRs are trusted")
    scores = _without_second_names(np.zeros((0, 0)) if scores is None else scores)
    bound = _bound(scores, attempts, _PRETRAINED_CENTRE if pretrained else _PRIOR_CENTRE)
    if len(scores) < 2:
        return Threshold(max(least, bound), "cautious, as no other speaker shows how impostors score on this audio")
    evidence = f"the scores of {len(scores)} enrolled speakers on each other"
    if bound <= least:
        return Threshold(least, f"{evidence} give no cause to raise it")
    return Threshold(bound, f"raised from {least:.1f} to hold false accepts to 1 %, going by {evidence}")
