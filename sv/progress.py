"""Progress through a tool's items, and the count of those it had to skip."""

import logging
import re
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from sv.errors import InputError, examples
from sv.settings import Settings, setting

T = TypeVar("T")
log = logging.getLogger(__name__)

PROGRESS_LINE = re.compile(r"\) Progress: (\d+)/(\d+) ")  # Launchers add these up across their jobs' logs.
_SECONDS_BETWEEN_LINES = 2.0


def progress(items: Iterable[T], unit: str, total: int | None = None) -> Iterator[T]:
    """Pass items through, with a bar on a terminal and plain lines anywhere else. Quick work shows neither."""
    if sys.stderr.isatty():
        from tqdm import tqdm

        yield from tqdm(items, total=total, unit=f" {unit}", delay=1, leave=False)
        return
    start = last = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - last > max(_SECONDS_BETWEEN_LINES, (now - start) / 20):
            log.info("Progress: %s %s", f"{done}/{total}" if total else done, unit)
            last = now


@dataclass(frozen=True)
class SkipSettings(Settings):
    max_skipped: float = setting(
        5.0, "Fail if more than this percentage of the utterances is unusable", minimum=0, maximum=100
    )


class Skips:
    """Names and counts unusable utterances, and holds them to a budget."""

    def __init__(self, settings: SkipSettings) -> None:
        self.reasons: dict[str, str] = {}
        self._max_percent = settings.max_skipped

    def add(self, key: str, reason: object) -> None:
        self.reasons[key] = " ".join(str(reason).split())
        log.warning("Skipping %s: %s", key, self.reasons[key], stacklevel=2)

    def close(self, done: int) -> None:
        """Log the totals, or fail. Call it before the outputs are closed, so that a failure leaves none."""
        total = done + len(self.reasons)
        if 100 * len(self.reasons) > self._max_percent * total:
            first = examples(f"{key} ({reason})" for key, reason in self.reasons.items())
            raise InputError(
                f"{len(self.reasons)} of {total} utterances are unusable, more than "
                f"--max-skipped={self._max_percent:g} percent: {first}"
            )
        log.info("Done %d utterances, skipped %d", done, len(self.reasons), stacklevel=2)
