"""How long a recording may be, and how much of it may be missing."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sv.arrays import FloatArray
from sv.errors import UnusableError

Blocks = Iterator[tuple[FloatArray, int]]  # Samples from -1 to 1 as (frames, channels), and their rate.

BLOCK_FRAMES = 1 << 14
MAX_SAMPLES = 1 << 30  # In one channel: 37 hours at 8 kHz, 6 at 48 kHz.
MAX_SYSTEM_HOURS = 6  # Of a recording that a system listens to. Enrolment takes about 1 GB for each.
NOTICEABLE_SECONDS, _NOTICEABLE_SHARE = 0.1, 0.05
_MAX_HOURS = ContextVar("max_hours", default=math.inf)
_HIGHEST_RATE = ContextVar("highest_rate", default=0)


@contextmanager
def limited_to(hours: float) -> Iterator[None]:
    """Hold the recordings that are read in the block to a lower limit, which every decoder checks from the header."""
    token = _MAX_HOURS.set(hours)
    try:
        yield
    finally:
        _MAX_HOURS.reset(token)


@contextmanager
def reduced_to(rate: int) -> Iterator[None]:
    """Bring the recordings that are read in the block down to this rate as they are decoded, to save memory."""
    token = _HIGHEST_RATE.set(rate)
    try:
        yield
    finally:
        _HIGHEST_RATE.reset(token)


def kept_rate(own_rate: int) -> int:
    return min(own_rate, _HIGHEST_RATE.get() or own_rate)


def is_too_long(frames: float, rate: int) -> bool:
    return rate > 0 and frames > min(MAX_SAMPLES, _MAX_HOURS.get() * 3600 * rate)


def check_limit(frames: float, rate: int) -> None:
    if is_too_long(frames, rate):
        hours, at_this_rate = _MAX_HOURS.get(), MAX_SAMPLES / rate / 3600
        limit = f" of {hours:g} hours" if hours <= at_this_rate else f", {at_this_rate:.1f} hours at this rate"
        raise UnusableError(f"longer than the limit{limit}; split it")


def is_noticeable(lost: float, whole: float) -> bool:
    """Whether a listener would miss so many seconds of so long a recording."""
    return lost > min(NOTICEABLE_SECONDS, _NOTICEABLE_SHARE * whole)


def check_whole(found: float, declared: float, slack: float = 0) -> None:
    """Refuse a recording that is noticeably shorter than it says. All three are in seconds."""
    if declared - found > slack and is_noticeable(declared - found, declared):
        raise UnusableError(f"truncated: the header declares {declared:.2f} s, but the audio ends at {found:.2f} s")
