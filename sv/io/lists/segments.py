"""Lines of a `segments` file, and the samples they stand for."""

import math
from typing import NamedTuple

from sv.arrays import FloatArray
from sv.errors import InputError, UnusableError

MAX_OVERSHOOT = 0.5
MIN_SECONDS = 0.1


class Segment(NamedTuple):
    """Times are in seconds. An end of -1 is the end of the recording, and a channel of -1 is none named."""

    recording: str
    start: float = 0
    end: float = -1
    channel: int = -1

    @classmethod
    def parse(cls, text: str, where: str = "segments") -> "Segment":
        """Read what follows the utterance id."""
        try:
            recording, start, end, *channel = text.split()
            segment = cls(recording, float(start), float(end), *map(int, channel))
        except (TypeError, ValueError):
            raise InputError(
                f"{where}: expected <utterance> <recording> <start> <end> [<channel>], with times in seconds "
                f"such as 1.5, but after the utterance comes '{text[:80]}'"
            ) from None
        if not (0 <= segment.start < (math.inf if segment.end == -1 else segment.end) and segment.end < math.inf):
            raise InputError(f"{where}: the start ({start}) must be 0 or more, and the end ({end}) after it, or -1")
        if channel and segment.channel < 0:
            raise InputError(f"{where}: channels are numbered from 0, not {segment.channel}")
        return segment

    def cut(self, samples: FloatArray, rate: int) -> FloatArray:
        """Copy this stretch out of its recording, by the rules of Kaldi's extract-segments."""
        length = len(samples) / rate
        if self.start >= length:
            raise UnusableError(f"starts at {self.start:g} s but {self.recording} lasts {length:g} s")
        if self.end > length + MAX_OVERSHOOT:
            raise UnusableError(f"ends at {self.end:g} s but {self.recording} lasts {length:g} s")
        piece = samples[int(self.start * rate + 0.5) : None if self.end == -1 else int(self.end * rate + 0.5)]
        if len(piece) < int(MIN_SECONDS * rate):
            raise UnusableError(f"lasts {len(piece) / rate:g} s, and a segment needs {MIN_SECONDS} s")
        return piece.copy()
