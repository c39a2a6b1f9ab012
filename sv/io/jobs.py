"""One job's share of a table, so that steps need no split directories."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from sv.errors import InputError
from sv.settings import Settings, setting

T = TypeVar("T")


@dataclass(frozen=True)
class JobSettings(Settings):
    job: str = setting("1/1", "Take only this share of an scp file: 2/4 is the second of four")

    def share(self, keys: Sequence[T]) -> Sequence[T]:
        """A contiguous run of near-equal length, empty where there are more jobs than keys."""
        match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", self.job)
        index, count = map(int, match.groups()) if match else (0, 0)
        if not 1 <= index <= count:
            raise InputError(f"--job must be like 2/4, the second share of four, not '{self.job}'")
        return keys[len(keys) * (index - 1) // count : len(keys) * index // count]
