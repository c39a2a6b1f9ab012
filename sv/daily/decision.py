"""The threshold of verification and identification: the user's prior, or else the evidence in the store."""

from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.daily.store import Transaction
from sv.errors import InputError
from sv.evaluation.metrics import bayes_threshold
from sv.recording import AudioSettings
from sv.scoring.threshold import Threshold, default_threshold
from sv.settings import format_value, setting
from sv.system.part import Part
from sv.system.system import System

SAMPLE_SPEAKERS = 40  # This bounds the work of a decision, however large the store is.
_NO_PRIOR, _LEAST_PRIOR = -1.0, 1e-9


@dataclass(frozen=True)
class DecisionSettings(AudioSettings):
    p_target: float = setting(
        _NO_PRIOR,
        "Prior of a given speaker: accept from an LLR of log((1 - P) / P); -1 holds false accepts to 1 % instead",
    )

    @property
    def has_prior(self) -> bool:
        return self.p_target != _NO_PRIOR

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.has_prior and not _LEAST_PRIOR <= self.p_target <= 1 - _LEAST_PRIOR:
            raise InputError(f"--p-target must lie between 0 and 1, not '{format_value(self.p_target)}'")


def _scores_on_each_other(system: System, stored: Transaction, part: Part) -> FloatArray:
    names = stored.sample(part.gender, SAMPLE_SPEAKERS)
    tests = [np.stack(stream) for stream in zip(*map(stored.pooled, names), strict=True)]
    return part.llrs({name: stored.model(part, name) for name in names}, tests, stored.moments(system, names))


def choose_threshold(
    system: System, settings: DecisionSettings, enrolled: tuple[Transaction, Part] | None = None, candidates: int = 0
) -> Threshold:
    """The threshold for one decision.

    Args:
        enrolled: The store, and the models that the speaker is scored with. None if there is no store.
        candidates: For identification, the number of speakers who compete.
    """
    if settings.has_prior:
        reason = f"--p-target={settings.p_target:g} was given"
        if candidates and settings.p_target > 0.5 / candidates:
            return Threshold(bayes_threshold(0.5 / candidates), f"{reason}, but a stranger keeps half of the prior")
        return Threshold(bayes_threshold(settings.p_target), reason)
    scores = _scores_on_each_other(system, *enrolled) if enrolled and not system.adapted else None
    return default_threshold(scores, max(candidates, 1), adapted=system.adapted, pretrained=system.is_pretrained)
