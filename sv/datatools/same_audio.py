"""Finds the utterances of two data directories that share audio."""

import math
from collections.abc import Hashable, Iterator
from itertools import product
from typing import NamedTuple

from sv.datatools.audio_copies import Side, channel_count, find_copies
from sv.datatools.audio_sources import AudioSource, source_of
from sv.io.lists.datadir import DataDir, is_vector_table
from sv.io.lists.segments import Segment

_ROUNDING = 0.011  # Segment times are written to a hundredth of a second, so a cut piece may seem to overlap by that.


class _Use(NamedTuple):
    """The stretch of a recording that an utterance is. A channel of -1 may be any."""

    utt: str
    channel: int
    start: float
    end: float


class _Directory:
    """The utterances of a data directory, by everything that they are known by."""

    def __init__(self, data: DataDir) -> None:
        wavs, segments, originals = (data.tables.get(name, {}) for name in ("wav.scp", "segments", "utt2uniq"))
        recordings = dict.fromkeys(map(data.recording, data.utt2spk))
        sources = {key: source_of(wavs[key]) if key in wavs else (AudioSource(key), -1) for key in recordings}
        self.uses: dict[AudioSource, list[_Use]] = {}
        self.labels: dict[Hashable, list[str]] = {}
        self.in_files: set[str] = set()
        self.copies: dict[str, list[str]] = {}
        self.to_compare: dict[AudioSource, None] = {}
        arrays = [table for name, table in data.tables.items() if name == "feats.scp" or is_vector_table(name)]
        for utt in data.utt2spk:
            original = originals.get(utt, utt)
            self.labels.setdefault(("id", original), []).append(utt)
            for location in (table[utt] for table in arrays if utt in table):
                self.labels.setdefault(("array", location), []).append(utt)
            recording, start, end, channel = Segment.parse(segments[utt]) if utt in segments else Segment(utt)
            source, chosen = sources[recording]
            use = _Use(utt, max(chosen, channel), start, math.inf if end == -1 else end)
            self.uses.setdefault(source, []).append(use)
            if source.is_file:
                self.in_files.add(utt)
            if is_copy := original != utt and original in data.utt2spk:
                self.copies.setdefault(original, []).append(utt)
            # The command that makes an augmented copy is not run, since the original stands for the copy.
            if source.is_file or (recording in wavs and not is_copy):
                self.to_compare[source] = None

    def on(self, side: Side) -> list[_Use]:
        is_mono = channel_count(side.source) == 1
        return [use for use in self.uses[side.source] if is_mono or use.channel in (-1, side.channel)]

    def with_copies(self, utt: str) -> list[str]:
        return [utt, *self.copies.get(utt, [])]


def _by_label(ours: _Directory, theirs: _Directory) -> Iterator[tuple[str, str]]:
    for label in ours.labels.keys() & theirs.labels.keys():
        for a, b in product(ours.labels[label], theirs.labels[label]):
            if not (label == ("id", a) == ("id", b) and a in ours.in_files and b in theirs.in_files):
                yield a, b


def _by_source(ours: _Directory, theirs: _Directory) -> Iterator[tuple[str, str]]:
    for source in ours.uses.keys() & theirs.uses.keys():
        for a, b in product(ours.uses[source], theirs.uses[source]):
            if a.start < b.end and b.start < a.end and (a.channel == b.channel or min(a.channel, b.channel) < 0):
                yield a.utt, b.utt


def _by_samples(ours: _Directory, theirs: _Directory) -> Iterator[tuple[str, str]]:
    if not (ours.to_compare and theirs.to_compare):
        return
    for first, second, shift, seconds in find_copies(ours.to_compare, theirs.to_compare):
        for a, b in product(ours.on(first), theirs.on(second)):
            end = min(a.end, seconds[0], min(b.end, seconds[1]) + shift)
            if end - max(a.start, b.start + shift) > _ROUNDING:
                yield a.utt, b.utt


def shared_audio(first: DataDir, second: DataDir) -> set[tuple[str, str]]:
    """Pairs of utterances, one from each directory, that are the same audio in whole or in part.

    They overlap in one channel of a recording, or of two that have the same samples; or they have the same features
    or vector, or one original in `utt2uniq`. An id in common counts too, unless both sides are files, which then
    decide.
    """
    ours, theirs = _Directory(first), _Directory(second)
    heard = {*_by_source(ours, theirs), *_by_samples(ours, theirs)}
    copies = {pair for a, b in heard for pair in product(ours.with_copies(a), theirs.with_copies(b))}
    return copies | set(_by_label(ours, theirs))
