"""The default threshold: a claim must score well above everything else that could explain its score.

An LLR is calibrated on the training data. In another room, language or manner of speaking, all voices share something
that the system takes for a speaker's own. So the threshold is the highest of three, each for one rival explanation:
a stranger who was recorded like the speaker, a stretch of another voice, and another enrolled speaker.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sv.arrays import FloatArray

LEAST, LEAST_WITH_NETWORK = 3.3, 5.4
_ABOVE_STRANGERS = 1.55  # Strangers' LLRs spread more widely the higher they lie, so the margin is a factor.
_CAUTION, _LEAST_EVIDENCE = 2.5, 0.1  # What is added for one like stranger; and less likeness than this shows nothing.
_SHARE_IN_EACH_STRETCH, _STRETCH_ALLOWANCE = 0.15, 1.8
_LEAD, _LEAST_LEAD, _MOST_LEAD = 4.75, 1.0, 4.0  # Over the second candidate. High LLRs need less of a lead.

_MORE_SPEECH = "more speech would settle it, or enrolling audio that was recorded like this"
_MORE_STRANGERS = (
    "use the system pretrained, enrol more people who were recorded like this speaker, "
    "adapt to such audio with adapt_system.py, or give --threshold"
)


class Threshold(NamedTuple):
    """The least LLR that is accepted, and why it is that.

    Attributes:
        remedy: What would settle a claim that falls short of it. One that the user gave has none, and leaves no doubt.
    """

    value: float
    reason: str
    remedy: str = ""

    def decide(self, llr: float, evidence: float | None = None) -> tuple[str, str]:
        """`accept`, `uncertain`, or `reject` if the `evidence`, by default the LLR, is against; and the reason."""
        if llr >= self.value:
            return "accept", self.reason
        if not self.remedy:
            return "reject", self.reason
        if (llr if evidence is None else evidence) < 0:
            return "reject", "the evidence is against it, as someone else is the likelier speaker"
        return "uncertain", f"{self.reason}; {self.remedy}"


def anyone_llr(llrs: FloatArray) -> float:
    """The evidence that a recording is of any one of some speakers, given its LLR for each."""
    return float(np.logaddexp.reduce(llrs, axis=None)) - math.log(llrs.size)


def _above_strangers(llrs: FloatArray, likeness: FloatArray, least: float, is_familiar: bool) -> Threshold:
    """Any stranger can raise it, but only those who were recorded like the speaker can lower it."""
    value = max(least, _ABOVE_STRANGERS * float(llrs.max(initial=0)))
    if is_familiar:
        reason = "raised, as other people score highly as this speaker" if value > least else "the usual threshold"
        return Threshold(value, reason, _MORE_SPEECH)
    if (evidence := float(likeness.sum())) < _LEAST_EVIDENCE:
        return Threshold(math.inf, "nothing shows how strangers score when recorded like this speaker", _MORE_STRANGERS)
    reason = f"set above the scores of other people, of whom {np.count_nonzero(likeness)} resemble this speaker's audio"
    return Threshold(value + _CAUTION / evidence, reason, _MORE_STRANGERS)


def speaker_threshold(llrs: FloatArray, likeness: FloatArray, least: float, is_familiar: bool) -> Threshold:
    """What a recording must reach to be told from strangers.

    Args:
        llrs: The speaker's LLR on the speech of each other person at hand.
        likeness: From 0 to 1, how like the speaker each of them was recorded.
        is_familiar: Whether `least` is known to hold for such audio, so that it needs no like strangers.
    """
    everyone = np.argsort(llrs)
    rest = everyone[:-1]  # The highest may be the speaker under another name.
    return min(_above_strangers(llrs[rows], likeness[rows], least, is_familiar) for rows in (everyone, rest))


def claim_threshold(
    of_speaker: Threshold, llr: float, stretches: Callable[[], Sequence[float]], runner_up: float = -math.inf
) -> Threshold:
    """What one recording must reach.

    Args:
        stretches: Gives the LLR of each stretch of the recording. It is called only if the claim passes otherwise.
        runner_up: In identification, the LLR of the second candidate.
    """
    lead = min(max(_LEAD - runner_up / 2, _LEAST_LEAD), _MOST_LEAD)
    remedy = "more speech would settle it, unless one person is enrolled under both names"
    threshold = max(of_speaker, Threshold(runner_up + lead, "raised above the second candidate", remedy))
    if llr < threshold.value:
        return threshold
    # A recorded greeting matches far better than any voice does, but only where it plays.
    drop = llr - min(stretches(), default=llr)
    needed = (drop - _STRETCH_ALLOWANCE) / (1 - _SHARE_IN_EACH_STRETCH)
    remedy = "cut out any other voice, such as a recorded greeting, or give more speech"
    return max(threshold, Threshold(needed, f"raised, as one stretch of the recording scores {drop:.1f} less", remedy))
