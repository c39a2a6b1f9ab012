"""What the daily calls return, and the one way in which the tools print it."""

import json
import math
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

import numpy as np

_FORMATS = {"p_target": "g", "seconds": ".1f"}  # Any other real number has four decimals.


def printable(text: str) -> str:
    """Text for one cell of a table: backslashes, tabs, line breaks and other control characters become escapes."""
    return "".join(c if c.isprintable() and c != "\\" else repr(c)[1:-1] for c in text)


def _text(name: str, value: object) -> str:
    if isinstance(value, dict):
        return " ".join(_text(*item) for item in value.items())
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
    """A recording, the cosine of its anchor vector with the query's, and its LLR if it was rescored."""

    is_row = True

    key: str
    similarity: float
    llr: float | None = None


@dataclass(frozen=True)
class Verdict(Result):
    """True only if the claim is accepted, so that `if verify(...)` means what it says.

    Attributes:
        decision: `accept`, `reject` if the evidence is against, or else `uncertain`.
        reason: Why, and for an uncertain claim what would settle it.
        threshold: Infinite if no LLR would do.
        system: The name of the score, such as `fusion`.
    """

    decision: str
    reason: str
    llr: float
    threshold: float
    system: str

    @property
    def accepted(self) -> bool:
        return self.decision == "accept"

    @property
    def p_target(self) -> float:
        """The prior whose Bayes threshold this is."""
        return float(np.exp(-np.logaddexp(0, self.threshold)))

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("decision", "llr", "threshold", "p_target", "system", "reason")}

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
    """

    decision: str
    reason: str
    llrs: dict[str, float]
    threshold: float
    shown: int | None = None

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
        }

    def __bool__(self) -> bool:
        return self.speaker is not None
