"""Finds recordings that are copies or pieces of one another, by their samples.

Every recording is read as far as its first sounds, which finds whole copies. It is read to its end if those are heard
in another recording too, or while an allowance lasts, which finds the pieces that were cut from it.
"""

import hashlib
import logging
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.datatools.audio_sources import AudioSource
from sv.datatools.landmarks import WIDTH, Landmarks, coincide, find_landmarks, has_sound
from sv.errors import InputError
from sv.io.audio import open_audio
from sv.io.audio.decoders import decode
from sv.io.audio.lengths import Blocks
from sv.io.streams import Name
from sv.progress import progress

log = logging.getLogger(__name__)

ALLOWANCE = 1 << 28  # The samples of each side that are read in any case: 9 hours at 8 kHz.
_OPENING_LANDMARKS = 8
_MAX_PAIRS_A_KEY = 400  # A landmark that pairs more places than this belongs to a tone or a jingle.


class Side(NamedTuple):
    """One channel of a recording."""

    source: AudioSource
    channel: int


class Copy(NamedTuple):
    first: Side
    second: Side
    shift: float  # How many seconds into the first the second starts.
    seconds: tuple[float, float]  # How long each lasts.


@dataclass
class _Scan:
    """What has been read of one channel."""

    rate: int
    length: int = 0
    digest: bytes = b""  # Of all its samples. Empty if they are silence, or have not all been read.
    is_whole: bool = False
    marks: Landmarks = field(default_factory=lambda: find_landmarks(np.zeros(0, np.int16), 0))


class _Scanner:
    """Builds a `_Scan` from a channel's blocks."""

    def __init__(self, rate: int) -> None:
        self._scan, self._hash = _Scan(rate), hashlib.sha256()
        self._found, self._tail = [self._scan.marks], np.zeros(0, np.int16)
        self._has_sound = False
        self.count = 0

    def add(self, block: FloatArray) -> None:
        samples = np.rint(np.fmin(np.fmax(block * 32768, -32768), 32767)).astype(np.int16)
        self._hash.update(samples.data)
        self._has_sound = self._has_sound or has_sound(samples)
        joined = np.concatenate([self._tail, samples])
        self._found.append(find_landmarks(joined, self._scan.length - len(self._tail)))
        self._tail = joined[1 - WIDTH :]
        self._scan.length += len(samples)
        self.count += len(self._found[-1].keys)

    def finish(self, is_whole: bool) -> _Scan:
        self._scan.marks = Landmarks(*map(np.concatenate, zip(*self._found, strict=True)))
        self._scan.is_whole, self._scan.digest = is_whole, self._hash.digest() if is_whole and self._has_sound else b""
        return self._scan


def _decoded(blocks: Blocks, to_the_end: bool) -> list[_Scan]:
    scanners: list[_Scanner] = []
    for block, rate in blocks:
        scanners += [_Scanner(max(1, rate)) for _ in range(len(scanners), block.shape[1])]
        for scanner, samples in zip(scanners, block.T, strict=False):
            scanner.add(samples)
        if not to_the_end and min(scanner.count for scanner in scanners) >= _OPENING_LANDMARKS:
            return [scanner.finish(False) for scanner in scanners]
    return [scanner.finish(True) for scanner in scanners]


def _read(source: AudioSource, to_the_end: bool) -> list[_Scan]:
    """Each channel's scan. Audio that cannot be read has none: feature extraction names and counts it."""
    name: Name = Path(source.name) if source.is_file else source.name
    with (
        suppress(InputError, OSError),
        open_audio(name if source.offset is None else f"{name}:{source.offset}") as stream,
    ):
        to_the_end = to_the_end or not source.is_file  # A command has run by now, and should not have to run again.
        return _decoded(decode(stream, source.track), to_the_end)
    return []


_scans: dict[AudioSource, list[_Scan]] = {}  # A recipe compares each of its directories with several others.


def _scanned(source: AudioSource, to_the_end: bool = False) -> list[_Scan]:
    if source not in _scans or (to_the_end and not all(scan.is_whole for scan in _scans[source])):
        _scans[source] = _read(source, to_the_end)
    return _scans[source]


def channel_count(source: AudioSource) -> int:
    """0 if it cannot be read."""
    return len(_scanned(source))


def _survey(sources: Collection[AudioSource]) -> None:
    left = ALLOWANCE
    for source in progress(sources, "recordings compared", len(sources)):
        left -= sum(scan.length for scan in _scanned(source, left > 0))
    if count := sum(not scan.is_whole for source in sources for scan in _scans[source][:1]):
        log.info("%d of %d recordings are searched for whole copies, but not for pieces", count, len(sources))


class _Index:
    """The landmarks of many recordings, in order of their keys."""

    def __init__(self, sources: Collection[AudioSource], numbers: dict[AudioSource, int]) -> None:
        self.sides = [Side(source, channel) for source in sources for channel in range(len(_scans[source]))]
        self.scans = [_scans[source][channel] for source, channel in self.sides]
        marks = [_Scan(1).marks, *(scan.marks for scan in self.scans)]
        keys = np.concatenate([own.keys for own in marks])
        order = np.argsort(keys)
        self.keys, self.positions = keys[order], np.concatenate([own.positions for own in marks])[order]
        self.rows = np.repeat(np.arange(-1, len(self.sides), dtype=np.int32), [len(own.keys) for own in marks])[order]
        self.sources = np.array([numbers[side.source] for side in self.sides], np.int32)[self.rows]

    def runs(self, keys: IntArray) -> tuple[IntArray, IntArray]:
        """Where each of these keys starts in the index, and how often it comes."""
        starts = np.searchsorted(self.keys, keys)
        return starts, np.searchsorted(self.keys, keys, "right") - starts

    def heard_in(self, other: "_Index") -> set[AudioSource]:
        """The recordings that have a landmark of another recording in `other`."""
        starts, counts = other.runs(self.keys)
        heard = np.flatnonzero(counts)
        changes = np.cumsum(np.diff(other.sources, prepend=0) != 0)
        first, last = starts[heard], starts[heard] + counts[heard] - 1
        elsewhere = (other.sources[first] != self.sources[heard]) | (changes[first] != changes[last])
        return {self.sides[row].source for row in np.unique(self.rows[heard[elsewhere]])}


def _alignments(ours: _Index, theirs: _Index) -> Iterator[tuple[int, int, int]]:
    """The rows of two recordings that have a landmark in common, and the shift at which they have it."""
    starts, counts = theirs.runs(ours.keys)
    counts[counts * ours.runs(ours.keys)[1] > _MAX_PAIRS_A_KEY] = 0
    a = np.repeat(np.arange(len(counts)), counts)
    b = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(len(a))
    found = np.stack([ours.rows[a], theirs.rows[b], ours.positions[a] - theirs.positions[b]], axis=1)
    yield from np.unique(found[ours.sources[a] != theirs.sources[b]], axis=0).tolist()


def _equal_rows(ours: _Index, theirs: _Index) -> Iterator[tuple[int, int]]:
    rows: dict[bytes, tuple[list[int], list[int]]] = {}
    for which, index in enumerate([ours, theirs]):
        for row, scan in enumerate(index.scans):
            if scan.digest:
                rows.setdefault(scan.digest, ([], []))[which].append(row)
    for pair in rows.values():
        yield from product(*pair)


def find_copies(first: Collection[AudioSource], second: Collection[AudioSource]) -> Iterator[Copy]:
    """Channels, one from each collection, that have the same samples wherever they overlap."""
    _survey(first)
    _survey(second)
    numbers = {source: number for number, source in enumerate({*first, *second})}
    while True:
        ours, theirs = _Index(first, numbers), _Index(second, numbers)
        suspects = ours.heard_in(theirs) | theirs.heard_in(ours)
        if not (unread := [source for source in suspects if not _scans[source][0].is_whole]):
            break
        for source in progress(unread, "recordings compared", len(unread)):
            _scanned(source, True)
    matches = {(row, other, 0) for row, other in _equal_rows(ours, theirs)}
    for row, other, shift in _alignments(ours, theirs):
        a, b = ours.scans[row], theirs.scans[other]
        if (row, other, shift) not in matches and coincide(a.marks, a.length, b.marks, b.length, shift):
            matches.add((row, other, shift))
    for row, other, shift in matches:
        a, b = ours.scans[row], theirs.scans[other]
        yield Copy(ours.sides[row], theirs.sides[other], shift / a.rate, (a.length / a.rate, b.length / b.rate))
