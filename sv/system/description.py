"""What a system consists of, as a run records it in `exp/streams.json` and an exported system in `system.json`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

Options = dict[str, str]  # Option names and their values as text.


@dataclass(frozen=True)
class StreamDescription:
    """One extractor with one back end, each by its name in its table.

    Attributes:
        folders: Where its `features` and `ubm` or its `input` are, and its `extractor`, any `projection` and `backend`.
            Streams share a folder if they share what is in it.
        options: Those of its extractor and back end, under the recipes' names.
        front_end: The options of extract_features.py.
        postprocess: The options of postprocess_feats.py.
    """

    name: str
    extractor: str
    backend: str
    folders: dict[str, str]
    options: Options
    front_end: Options = field(default_factory=dict)
    postprocess: Options = field(default_factory=dict)


@dataclass(frozen=True)
class Description:
    """A whole system.

    Attributes:
        parts: `all`, or the genders that have their own models.
        band: The sample rate whose band the training audio filled. All audio is brought to it.
        options: `p-known` and `calibrate`, and the settings of the GMM-UBM baseline if there is one.
        label: `synthetic` if a demo made it; otherwise empty.
        adapted: Whether its cohorts come from the user's own audio.
        lacks: Scores that its streams could give, but whose calibration was not kept.
    """

    streams: list[StreamDescription]
    parts: list[str]
    band: int
    options: Options
    label: str = ""
    adapted: bool = False
    lacks: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "Description":
        return cls(**{**document, "streams": [StreamDescription(**stream) for stream in document["streams"]]})


def part_folder(gender: str) -> str:
    """Models for everyone lie in the system's own folder, and those of one gender in `f/` or `m/`."""
    return "" if gender == "all" else gender
