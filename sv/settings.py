"""Settings: frozen dataclasses whose fields give a tool its options, defaults and help."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from sv.errors import InputError

Value = TypeVar("Value", bool, int, float, str)
S = TypeVar("S", bound="Settings")

_BOOLEANS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number"}


def setting(
    default: Value,
    help: str,
    *,
    choices: Sequence[Value] = (),
    minimum: float = -math.inf,
    maximum: float = math.inf,
    stage: int | None = None,
) -> Value:
    """Declare a field. The type of its default is the type of the option; the bounds are inclusive.

    Args:
        stage: For an option of the recipes, the first stage that it affects.
    """
    metadata = {"help": help, "choices": choices, "minimum": minimum, "maximum": maximum, "stage": stage}
    return dataclasses.field(default=default, metadata=metadata)


def recipe_setting(group: type["Settings"], name: str, stage: int, help: str = "") -> Any:
    """Declare an option of the recipes that has the default and the bounds of a tool's setting."""
    field = next(field for field in dataclasses.fields(group) if field.name == name)
    metadata = {**field.metadata, "help": help or field.metadata["help"], "stage": stage}
    return dataclasses.field(default=field.default, metadata=metadata)


def option_name(name: str) -> str:
    """The one spelling of an option: lower case, with hyphens."""
    return name.lower().replace("_", "-")


def format_value(value: object) -> str:
    """A value as it is written on a command line."""
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def parse_value(field: "dataclasses.Field[Any]", text: str) -> object:
    """Convert the text of an option to the type of its field."""
    kind: type = type(field.default)
    try:
        if kind is bool:
            return _BOOLEANS[text.lower()]
        return kind(text.lower() if field.metadata["choices"] else text)
    except (KeyError, ValueError):
        raise InputError(f"--{option_name(field.name)} must be {_EXPECTED[kind]}, not '{text}'") from None


@dataclasses.dataclass(frozen=True)
class Settings:
    """Checks each field against its choices and bounds. Subclasses add checks across fields."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, rule = getattr(self, field.name), field.metadata
            if rule["choices"] and value not in rule["choices"]:
                expected = "one of " + ", ".join(map(format_value, rule["choices"]))
            elif isinstance(value, str):
                continue
            elif isinstance(value, float) and not math.isfinite(value):
                expected = "finite"
            elif value < rule["minimum"]:
                expected = f"at least {format_value(rule['minimum'])}"
            elif value > rule["maximum"]:
                expected = f"at most {format_value(rule['maximum'])}"
            else:
                continue
            raise InputError(f"--{option_name(field.name)} must be {expected}, not '{format_value(value)}'")

    def as_options(self) -> dict[str, str]:
        """Option names and their values as text."""
        return {option_name(name): format_value(value) for name, value in dataclasses.asdict(self).items()}

    @classmethod
    def from_options(cls: type[S], options: Mapping[str, str]) -> S:
        """Build from option names and text. Names that belong to other settings are passed over."""
        fields = {option_name(field.name): field for field in dataclasses.fields(cls)}
        return cls(**{f.name: parse_value(f, options[name]) for name, f in fields.items() if name in options})
