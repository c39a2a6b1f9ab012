"""What the daily calls return, and the one way in which the tools print it."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

import numpy as np

_FORMATS = {"p_target": "g", "seconds": ".1f"}  # Any other real number has four decimals.
Turns = tuple[tuple[float, float], ...]  # The start and end of each, in seconds.


def printable(text: str) -> str:
    """Text for one cell of a table: backslashes, tabs, line breaks and other control characters become escapes."""
    return "".join(c if c.isprintable() and c != "\\" else repr(c)[1:-1] for c in text)


def _text(name: str, value: object) -> str:
    if name.endswith("turns") and isinstance(value, tuple):
        return ",".join(f"{start:.1f}-{end:.1f}" for start, end in value)
    if isinstance(value, dict):
        return " ".join(_text(*item) for item in value.items() if item[1] is not None)
    return format(value, _FORMATS.get(name, ".4f")) if isinstance(value, float) else printable(str(value))


@dataclass(frozen=True)
class Result:
    """`is_row` says that it is one of many, and is printed as one line with tabs between its values."""

    is_row: ClassVar[bool] = False

    def fields(self) -> dict[str, Any]:
        """What is printed, in order. None is left out of text, and a list gives a line for each of its items."""
        return asdict(self)

    def serialise(self, as_json: bool = False, file: str | None = None) -> str:
        """`name value` lines, or one JSON object on one line. Any `file` that it answers for comes first."""
        fields = self.fields() if file is None else {"file": file, **self.fields()}
        if as_json:
            return json.dumps(
                {name: None if value in (math.inf, -math.inf) else value for name, value in fields.items()}
            )
        items = [
            (name, item)
            for name, value in fields.items()
            for item in (value if isinstance(value, list) else [value])
            if item is not None
        ]
        if self.is_row:
            return "\t".join(_text(name, value) for name, value in items)
        return "\n".join(f"{name} {_text(name, value)}" for name, value in items)


@dataclass(frozen=True)
class Speaker(Result):
    """`warnings` has what an enrolment found that the user should know."""

    is_row = True

    name: str
    gender: str
    recordings: int
    seconds: float
    warnings: list[str] = field(default_factory=list, compare=False)


@dataclass(frozen=True)
class EnrolledRecording(Result):
    """The `id` is a digest of its samples. Its `file` is empty if release 0.3.0 or an earlier one enrolled it."""

    is_row = True

    id: str
    seconds: float
    file: str


@dataclass(frozen=True)
class Hit(Result):
    """A voice in a recording. In an index of an older format it has no turns, nor an LLR unless it is rescored.

    Attributes:
        similarity: The cosine of its vector with the query's.
        turns: The start and end of each, in seconds from the start of the file.
        channel: The one that was indexed, if one was chosen.
    """

    is_row = True

    key: str
    similarity: float
    llr: float | None = None
    turns: Turns | None = None
    channel: int | None = None


@dataclass(frozen=True)
class Suspect(Result):
    """A label in doubt.

    Attributes:
        doubt: It is listed from a half, and plain from 1.
        kind: `utterance` if that has the wrong speaker, or `speaker` if one person has two ids.
        key: The utterance, or the one of the two ids that has fewer utterances.
        speaker: Its label.
        sounds_like: The speaker who fits it, if any does.
    """

    is_row = True

    doubt: float
    kind: str
    key: str
    speaker: str
    sounds_like: str | None


@dataclass(frozen=True)
class ScoredVoice:
    """The answer for one of a recording's voices, which are numbered from 1. An identified one has a speaker."""

    number: int
    decision: str
    llr: float
    turns: Turns
    speaker: str | None = None


@dataclass(frozen=True)
class Match:
    """The numbers of a voice in each of two recordings, and the verdict on them. A lone voice has no turns."""

    first: int
    second: int
    decision: str
    llr: float
    first_turns: Turns | None
    second_turns: Turns | None


def _rows(**lists: Sequence[ScoredVoice | Match]) -> dict[str, Any]:
    """The fields that only a recording of several voices has."""
    return {name: list(map(asdict, rows)) for name, rows in lists.items() if rows}


@dataclass(frozen=True)
class Verdict(Result):
    """True only if the claim is accepted, so that `if verify(...)` means what it says.

    Attributes:
        decision: `accept`, `reject` if the evidence is against, or else `uncertain`.
        reason: Why, and for an uncertain claim what would settle it.
        threshold: Infinite if no LLR would do.
        system: The name of the score, such as `fusion`.
        voices: In verification, those of a recording that has several. The first is the one that is decided on.
        matches: In comparison, if a recording has several voices: the pairs that are not rejected, the best first.
    """

    decision: str
    reason: str
    llr: float
    threshold: float
    system: str
    voices: Sequence[ScoredVoice] = ()
    matches: Sequence[Match] = ()

    @property
    def accepted(self) -> bool:
        return self.decision == "accept"

    @property
    def p_target(self) -> float:
        """The prior whose Bayes threshold this is."""
        return float(np.exp(-np.logaddexp(0, self.threshold)))

    def fields(self) -> dict[str, Any]:
        names = "decision", "llr", "threshold", "p_target", "system", "reason"
        return {name: getattr(self, name) for name in names} | _rows(voice=self.voices, match=self.matches)

    def __bool__(self) -> bool:
        return self.accepted


@dataclass(frozen=True)
class Identification(Result):
    """True only if someone is identified.

    Attributes:
        decision: `identified`, `unknown` if the evidence is against everyone, or else `uncertain`.
        reason: Why, and if it is uncertain what would settle it.
        llrs: The compound LLR of each enrolled speaker, the best first.
        shown: How many of them are printed, if not all.
        voices: Those of a recording that has several. The first is the one that the other fields describe.
    """

    decision: str
    reason: str
    llrs: dict[str, float]
    threshold: float
    shown: int | None = None
    voices: Sequence[ScoredVoice] = ()

    @property
    def llr(self) -> float:
        """That of the best candidate."""
        return next(iter(self.llrs.values()))

    @property
    def speaker(self) -> str | None:
        """None unless someone is identified."""
        return next(iter(self.llrs)) if self.decision == "identified" else None

    def fields(self) -> dict[str, Any]:
        return {
            "decision": self.decision,
            "speaker": self.speaker,
            "threshold": self.threshold,
            "candidate": [{"llr": llr, "name": name} for name, llr in list(self.llrs.items())[: self.shown]],
            "reason": self.reason,
            **_rows(voice=self.voices),
        }

    def __bool__(self) -> bool:
        return self.speaker is not None
