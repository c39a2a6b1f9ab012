"""The loop of every tool that works on audio one utterance at a time."""

import math
from collections.abc import Callable, Container, Iterator
from typing import TypeVar

from sv.arrays import FloatArray
from sv.errors import InputError, UnusableError
from sv.io.audio.wav_table import WavSettings, read_wavs
from sv.progress import Skips

T = TypeVar("T")


def map_wavs(
    process: Callable[[str, FloatArray, int], T],
    rspecifier: str,
    settings: WavSettings,
    skips: Skips,
    *,
    rate: int | None = None,
    only: Container[str] | None = None,
    max_hours: float = math.inf,
) -> Iterator[tuple[str, T]]:
    """Yield each key with `process(key, samples, rate)`, skipping unusable utterances. Ends by closing `skips`."""
    done = 0
    for key, samples, own_rate in read_wavs(rspecifier, settings, skips, rate=rate, only=only, max_hours=max_hours):
        try:
            result = process(key, samples, own_rate)
        except UnusableError as error:
            skips.add(key, error)
        except MemoryError:
            raise MemoryError(f"The utterance {key} takes more than there is") from None
        else:
            yield key, result
        done += key not in skips.reasons
    if not (done or skips.reasons) and settings.job == "1/1" and only is None:
        raise InputError(f"{rspecifier}: the table is empty")
    skips.close(done)
