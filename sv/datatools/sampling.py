"""A sample of a data directory that keeps several sessions of each speaker in it."""

import zlib
from collections.abc import Collection
from itertools import chain, zip_longest

from sv.io.lists.datadir import DataDir, invert

_UTTERANCES_PER_SPEAKER = 8  # A sample keeps about this many, if there are speakers to spare: NAP needs several.


def _in_turn(groups: Collection[list[str]]) -> list[str]:
    """The first of each group, then the second of each, and so on."""
    return [item for item in chain.from_iterable(zip_longest(*groups)) if item]


def sample_by_speaker(data: DataDir, utts: list[str], size: int, min_speakers: int = 4) -> list[str]:
    """A hash of their names picks the speakers. Each gives utterances in turn, from one session after another."""
    sessions, utts_of = data.sessions, invert({utt: data.utt2spk[utt] for utt in utts})
    chosen, room = list[list[str]](), size
    for speaker in sorted(utts_of, key=lambda speaker: zlib.crc32(speaker.encode())):
        if room > 0 or len(chosen) < min_speakers:
            chosen.append(_in_turn(invert({utt: sessions[utt] for utt in utts_of[speaker]}).values()))
            room -= min(len(chosen[-1]), _UTTERANCES_PER_SPEAKER)
    return _in_turn(chosen)[:size]
