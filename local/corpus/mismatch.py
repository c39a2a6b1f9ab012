"""The second corpus of Yang et al., which joins the UBM's data and gives the mismatched anchors."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from corpus.disc import drawn
from corpus.prepared import read_prepared
from sv.errors import InputError, UnusableError
from sv.io.audio import read_audio
from sv.io.kaldi.objects import located
from sv.io.lists.datadir import DataDir, Table
from sv.io.lists.segments import Segment

PREFIX = "mismatch-"  # Its speaker 101 is not YOHO's.


def _seconds(data: DataDir, utt: str) -> float:
    segment = Segment.parse(data.tables["segments"][utt]) if "segments" in data.tables else Segment(utt)
    if segment.end > 0:
        return segment.end - segment.start
    try:
        samples, rate = read_audio(data.tables["wav.scp"][segment.recording], channel=0)
    except UnusableError:  # Stage 1 names and counts it.
        return 0
    return len(samples) / rate - segment.start


def _opening(data: DataDir, utts: Iterable[str], limit: float) -> Iterator[str]:
    """The utterances up to the one that completes so many seconds."""
    seconds = 0.0
    for utt in utts:
        if seconds < limit:
            yield utt
            seconds += _seconds(data, utt)


def draw_anchors(genders: Table, anchor_genders: Iterable[str], seed: int) -> list[str]:
    """One speaker for each matched anchor, of the same gender."""
    chosen = []
    for gender, count in Counter(anchor_genders).items():
        speakers = [speaker for speaker in drawn(genders, seed) if genders[speaker] == gender]
        if len(speakers) < count:
            raise InputError(
                f"it has {len(speakers)} speakers of gender {gender}, and {count} are needed, "
                "as many as among the matched anchors"
            )
        chosen += speakers[:count]
    return chosen


def mismatched_data(
    path: str, anchor_genders: Iterable[str], seed: int, seconds: float, *, is_cut: bool = False
) -> DataDir:
    """The directory under new ids, with roles. An anchor gets about `seconds` of audio.

    Args:
        is_cut: Whether the UBM, too, gets only so much of each speaker.
    """
    data = read_prepared(Path(path), ["wav.scp", "spk2gender"])
    with located(f"--mismatch-corpus: {path}"):
        anchors = draw_anchors(data.genders, anchor_genders, seed)
    spk2utt = data.spk2utt
    openings = {
        speaker: list(_opening(data, spk2utt[speaker], seconds)) for speaker in (spk2utt if is_cut else anchors)
    }
    if is_cut:
        data = data.subset(utt for utts in openings.values() for utt in utts)
    roles = dict.fromkeys(data.utt2spk, "ubm")
    roles |= {utt: "ubm mismatched" for speaker in anchors for utt in openings[speaker]}

    tables = {}
    for name, table in (data.tables | {"utt2roles": roles}).items():
        prefix = PREFIX if name in ("utt2spk", "segments") else ""  # Their values start with an id.
        tables[name] = {PREFIX + key: prefix + value for key, value in table.items()}
    return DataDir(tables)
