"""Choosing parts of a data directory."""

import hashlib
import logging
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from sv.errors import InputError, examples
from sv.io.lists.datadir import DataDir
from sv.io.lists.segments import Segment
from sv.io.text import read_lines
from sv.settings import Settings, setting

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SplitSettings(Settings):
    per_utt: bool = setting(False, "Let a speaker's utterances go to different pieces")


@dataclass(frozen=True)
class SubsetSettings(Settings):
    first: bool = setting(False, "Take the first utterances")
    last: bool = setting(False, "Take the last utterances")
    shortest: bool = setting(False, "Take the shortest utterances")
    speakers: bool = setting(False, "Take whole speakers, in a fixed shuffled order, until there are enough utterances")
    per_spk: bool = setting(False, "Take up to this many utterances from each speaker")
    spk_list: str = setting("", "Take the speakers in the first column of this file")
    utt_list: str = setting("", "Take the utterances in the first column of this file")

    def __post_init__(self) -> None:
        if len(given := [f"--{name.replace('_', '-')}" for name, value in vars(self).items() if value]) > 1:
            raise InputError(f"give only one of {' and '.join(given)}")


def parse_count(text: str) -> int:
    if not (text.isdecimal() and len(text) < 12 and int(text)):
        raise InputError(f"expected a whole number above 0, found '{text}'")
    return int(text)


def split(data: DataDir, pieces: int, settings: SplitSettings) -> list[list[str]]:
    """The utterances of each piece. The pieces are contiguous, near-equal and never empty."""
    groups = [[utt] for utt in data.utt2spk] if settings.per_utt else list(data.spk2utt.values())
    if pieces > len(groups):
        what = "utterances" if settings.per_utt else "speakers, or give --per-utt"
        raise InputError(f"cannot make {pieces} pieces; ask for at most {len(groups)}, the number of {what}")
    totals = list(accumulate(map(len, groups)))
    middles = [total - len(group) / 2 for total, group in zip(totals, groups, strict=True)]
    cuts = [0]
    for piece in range(1, pieces + 1):
        even = bisect_left(middles, totals[-1] * piece / pieces)
        cuts.append(min(max(even, cuts[-1] + 1), len(groups) - pieces + piece))
    return [[utt for group in groups[start:end] for utt in group] for start, end in pairwise(cuts)]


def _spread(utts: Sequence[str], count: int) -> list[str]:
    count = min(count, len(utts))
    return [utts[index * len(utts) // count] for index in range(count)]


def _lengths(data: DataDir) -> dict[str, float]:
    for name in ("utt2num_frames", "utt2dur"):
        if name in data.tables and not data.uncovered(name):
            return {utt: float(length) for utt, length in data.tables[name].items()}
    segments = {utt: Segment.parse(text) for utt, text in data.tables.get("segments", {}).items()}
    lengths = {utt: segment.end - segment.start for utt, segment in segments.items() if segment.end > 0}
    if data.utt2spk.keys() - lengths.keys():
        raise InputError("--shortest needs every utterance's length in utt2num_frames, utt2dur or segments")
    return lengths


def choose_listed(data: DataDir, settings: SubsetSettings) -> list[str]:
    """The utterances that `spk_list` or `utt_list` names."""
    name = settings.spk_list or settings.utt_list
    groups = data.spk2utt if settings.spk_list else {utt: [utt] for utt in data.utt2spk}
    listed = {line.split()[0] for _, line in read_lines(name)}
    if unknown := sorted(listed - groups.keys()):
        log.warning("%s: %d of %d ids are not in utt2spk: %s", name, len(unknown), len(listed), examples(unknown))
    return [utt for key in listed & groups.keys() for utt in groups[key]]


def choose(data: DataDir, count: int, settings: SubsetSettings) -> list[str]:
    """`count` utterances, evenly spread unless the settings say otherwise."""
    utts = list(data.utt2spk)
    if settings.per_spk:
        return [utt for own in data.spk2utt.values() for utt in _spread(own, count)]
    if count > len(utts):
        raise InputError(f"cannot take {count} utterances out of {len(utts)}")
    if settings.speakers:
        chosen: list[str] = []
        for _, own in sorted(data.spk2utt.items(), key=lambda item: hashlib.sha256(item[0].encode()).digest()):
            chosen += own if len(chosen) < count else []
        return chosen
    if settings.shortest:
        return sorted(utts, key=_lengths(data).__getitem__)[:count]
    return utts[:count] if settings.first else utts[-count:] if settings.last else _spread(utts, count)
