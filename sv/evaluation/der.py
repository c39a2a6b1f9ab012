"""The diarisation error rate as NIST's md-eval defines it, and the Jaccard error rate as DIHARD does."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sv.arrays import BoolArray, FloatArray
from sv.errors import InputError
from sv.io.lists.rttm import Turn
from sv.settings import Settings, setting

Regions = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class DerSettings(Settings):
    collar: float = setting(0.0, "Seconds that DER ignores on each side of a reference turn's ends", minimum=0)
    skip_overlap: bool = setting(False, "Leave out of DER the times when the reference has several speakers")


def _covered(regions: Regions, times: FloatArray) -> BoolArray:
    starts, ends = np.sort(np.reshape(regions, (-1, 2)), axis=0).T
    return np.asarray(starts.searchsorted(times) > ends.searchsorted(times))


def _activity(turns: Iterable[Turn], times: FloatArray) -> FloatArray:
    """Whether each speaker speaks at each time, (speakers, times)."""
    speakers: dict[tuple[int, str], list[tuple[float, float]]] = {}
    for turn in turns:
        speakers.setdefault((turn.channel, turn.speaker), []).append((turn.start, turn.end))
    return np.array([_covered(own, times) for own in speakers.values()], float).reshape(len(speakers), len(times))


def _errors(
    reference: Sequence[Turn], found: Sequence[Turn], regions: Regions | None, settings: DerSettings
) -> tuple[FloatArray, FloatArray]:
    """One recording's seconds of missed, false, confused and all speech, and each speaker's Jaccard error."""
    from scipy.optimize import linear_sum_assignment

    collars = [(end - settings.collar, end + settings.collar) for turn in reference for end in (turn.start, turn.end)]
    cuts = np.unique([*((turn.start, turn.end) for turn in (*reference, *found)), *collars, *(regions or ())])
    times, seconds = (cuts[1:] + cuts[:-1]) / 2, np.diff(cuts)
    if regions is not None:
        seconds *= _covered(regions, times)
    truth, guess = _activity(reference, times), _activity(found, times)
    truth = truth[truth @ seconds > 0]
    shared = truth * seconds @ guess.T

    jaccard = shared / ((truth @ seconds)[:, None] + guess @ seconds - shared)
    rows, columns = linear_sum_assignment(jaccard, maximize=True)
    jaccard_errors = np.ones(len(truth))
    jaccard_errors[rows] -= jaccard[rows, columns]

    rows, columns = linear_sum_assignment(shared, maximize=True)
    true, given, right = truth.sum(axis=0), guess.sum(axis=0), (truth[rows] * guess[columns]).sum(axis=0)
    seconds *= ~_covered(collars, times) & ~(settings.skip_overlap & (true > 1))
    counts = [(true - given).clip(min=0), (given - true).clip(min=0), np.minimum(true, given) - right, true]
    return np.array(counts) @ seconds, jaccard_errors


def diarisation_errors(
    reference: Iterable[Turn],
    found: Iterable[Turn],
    uem: Mapping[str, Regions] | None = None,
    settings: DerSettings = DerSettings(),
) -> dict[str, float]:
    """`der`, its three parts and `jer` in percent, and the `seconds` of reference speech that were scored."""
    recordings: dict[str, tuple[list[Turn], list[Turn]]] = {name: ([], []) for name in uem or ()}
    for side, turns in enumerate((reference, found)):
        for turn in turns:
            if uem is None or turn.recording in uem:
                recordings.setdefault(turn.recording, ([], []))[side].append(turn)
    errors = [_errors(*both, uem[name] if uem else None, settings) for name, both in recordings.items()]
    missed, false, confused, total = sum((seconds for seconds, _ in errors), np.zeros(4))
    if not total:
        raise InputError("the reference has no speech to score")
    parts = {"der": missed + false + confused, "missed": missed, "false_alarm": false, "confusion": confused}
    jer = 100 * np.concatenate([jaccard_errors for _, jaccard_errors in errors]).mean()
    return {name: 100 * seconds / total for name, seconds in parts.items()} | {"jer": float(jer), "seconds": total}
