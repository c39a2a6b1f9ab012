"""RTTM, the list of who speaks when, and UEM, the list of the regions that are scored."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sv.errors import InputError
from sv.io.lists.segments import MIN_SECONDS, Segment
from sv.io.streams import Name
from sv.io.text import canonical, read_entries, read_lines

# NIST's other kinds of line, which say nothing about who speaks when.
_OTHER_TYPES = "SPKR-INFO SEGMENT NOSCORE NO_RT_METADATA LEXEME NON-LEX NON-SPEECH FILLER EDIT IP SU CB A/P"


def as_word(name: str) -> str:
    """A name as one field: each run of blanks becomes an underscore."""
    return "_".join(name.split())


class Turn(NamedTuple):
    """Times are in seconds, and channels are numbered from 0. A speaker's name holds within one recording."""

    recording: str
    speaker: str
    start: float
    end: float
    channel: int = 0

    def line(self) -> str:
        recording, speaker = as_word(self.recording), as_word(self.speaker)
        times = f"{self.start:.3f} {self.end - self.start:.3f}"
        return f"SPEAKER {recording} {self.channel + 1} {times} <NA> <NA> {speaker} <NA> <NA>"


def _rows(name: Name) -> Iterator[tuple[str, list[str]]]:
    return ((where, line.split()) for where, line in read_lines(name) if not line.startswith((";;", "#")))


def _seconds(text: str, where: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"{where}: expected a time in seconds, such as 1.5, but found '{text[:80]}'")


def read_rttm(name: Name) -> list[Turn]:
    """The turns that have any length, in order. Kaldi's channel 0 is taken for the first, as NIST's 1 is."""
    turns = set()
    for where, row in _rows(name):
        if row[0].upper() in _OTHER_TYPES.split():
            continue
        if row[0].upper() != "SPEAKER" or len(row) not in (9, 10) or (len(row) == 10 and row[8][0] not in "<01."):
            raise InputError(
                f"{where}: expected SPEAKER <recording> <channel> <start> <duration> <NA> <NA> <speaker> <NA> <NA>, "
                f"with no blank in a name, but found '{' '.join(row)[:80]}'"
            )
        start, duration = (_seconds(text, where) for text in row[3:5])
        channel = max(0, int(row[2]) - 1) if row[2].isdecimal() else int(row[2].upper() == "B")
        if duration:
            turns.add(Turn(row[1], canonical(row[7]), start, round(start + duration, 6), channel))
    return sorted(turns)


def read_uem(name: Name) -> dict[str, list[tuple[float, float]]]:
    """The start and end of each recording's regions."""
    regions: dict[str, list[tuple[float, float]]] = {}
    for where, row in _rows(name):
        if len(row) != 4 or (start := _seconds(row[2], where)) >= (end := _seconds(row[3], where)):
            raise InputError(f"{where}: expected <recording> <channel> <start> <end>, but found '{' '.join(row)[:80]}'")
        regions.setdefault(row[0], []).append((start, end))
    return regions


def as_utterances(turns: Iterable[Turn]) -> Iterator[tuple[str, str, Segment]]:
    """The utterance id, speaker id and segment of each turn that is long enough to cut out.

    Channel 1 is what most programs write for any audio, so only a recording that has another one names its channels.
    """
    turns = list(turns)
    with_channels = {turn.recording for turn in turns if turn.channel}
    for turn in turns:
        channel = turn.channel if turn.recording in with_channels else -1
        speaker = "-".join([turn.recording, *([str(channel + 1)] if channel >= 0 else []), turn.speaker])
        start, end = round(1000 * turn.start), round(1000 * turn.end)
        if end - start >= 1000 * MIN_SECONDS:
            yield f"{speaker}-{start:08}-{end:08}", speaker, Segment(turn.recording, turn.start, turn.end, channel)


def read_segments(name: str) -> dict[str, Segment]:
    """The utterances of a segments file or, if the name ends in `rttm`, the turns of an RTTM."""
    if name.lower().endswith("rttm"):
        return {utt: segment for utt, _, segment in as_utterances(read_rttm(name))}
    return {utt: Segment.parse(text, where) for where, utt, text in read_entries(name)}
