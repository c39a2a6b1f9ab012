"""Finds the utterances of two data directories that share audio, without decoding any."""

import hashlib
import math
import os
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from sv.io.audio_commands import as_decoding
from sv.io.datadir import DataDir
from sv.io.segments import Segment
from sv.io.streams import Name

_PROBES, _PROBE_BYTES = 16, 4096


class _Use(NamedTuple):
    utt: str
    key: Hashable  # What the audio comes from.
    start: float = 0
    end: float = math.inf


def _fingerprint(path: Name) -> bytes | None:
    """The same for copies of a file: a hash of its size and of blocks from all over it."""
    if not os.path.isfile(path) or not (size := os.path.getsize(path)):
        return None
    digest = hashlib.sha256(b"%d" % size)
    with open(path, "rb") as stream:
        for position in range(0, size, max(_PROBE_BYTES, size // _PROBES)):
            stream.seek(position)
            digest.update(stream.read(_PROBE_BYTES))
    return digest.digest()


def _uses(data: DataDir) -> tuple[list[_Use], set[str]]:
    """Everything that each utterance is known by, and the utterances whose files were seen."""
    wavs, feats, segments, originals = (
        data.tables.get(name, {}) for name in ("wav.scp", "feats.scp", "segments", "utt2uniq")
    )
    sources: dict[str, tuple[bytes | str, int]] = {}
    uses, seen = [], set()
    for utt in data.utt2spk:
        uses.append(_Use(utt, ("id", originals.get(utt, utt))))
        if utt in feats:
            uses.append(_Use(utt, ("features", feats[utt])))
        recording, start, end, channel = Segment.parse(segments[utt]) if utt in segments else Segment(utt)
        if recording not in sources:
            decoding = as_decoding(wavs[recording]) if recording in wavs else None
            content = _fingerprint(decoding.source) if decoding else None
            sources[recording] = (content or wavs.get(recording, recording), decoding.channel if decoding else 0)
        source, chosen = sources[recording]
        uses.append(_Use(utt, (source, max(chosen, channel, 0)), start, math.inf if end == -1 else end))
        if isinstance(source, bytes):
            seen.add(utt)
    return uses, seen


def shared_audio(first: DataDir, second: DataDir) -> set[tuple[str, str]]:
    """Pairs of utterances, one from each directory, that are the same audio in whole or in part.

    They overlap in one channel of a file, of copies of it or of one command's output; or they have the same features,
    or one original in `utt2uniq`. An id in common counts too, unless both sides are files, which then decide.
    """
    (ours, ours_seen), (theirs, theirs_seen) = _uses(first), _uses(second)
    by_key: dict[Hashable, list[_Use]] = {}
    for use in theirs:
        by_key.setdefault(use.key, []).append(use)

    def pairs() -> Iterator[tuple[str, str]]:
        for a in ours:
            for b in by_key.get(a.key, []):
                only_namesakes = a.key == ("id", a.utt) == ("id", b.utt) and a.utt in ours_seen and b.utt in theirs_seen
                if a.start < b.end and b.start < a.end and not only_namesakes:
                    yield a.utt, b.utt

    return set(pairs())
