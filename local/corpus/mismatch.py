"""The second corpus of Yang et al., which joins the UBM's data and gives the mismatched anchors."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from corpus.disc import drawn
from corpus.prepared import read_prepared
from sv.errors import InputError, UnusableError
from sv.io.audio import read_audio
from sv.io.lists.datadir import DataDir
from sv.io.lists.segments import Segment

ANCHOR_SECONDS = 60  # About one YOHO session.
_PREFIX = "mismatch-"  # Its speaker 101 is not YOHO's.


def _seconds(data: DataDir, utt: str) -> float:
    segment = Segment.parse(data.tables["segments"][utt]) if "segments" in data.tables else Segment(utt)
    if segment.end > 0:
        return segment.end - segment.start
    try:
        samples, rate = read_audio(data.tables["wav.scp"][segment.recording], channel=0)
    except UnusableError:  # Stage 1 names and counts it.
        return 0
    return len(samples) / rate - segment.start


def mismatched_data(path: str, anchor_genders: Iterable[str], seed: int) -> DataDir:
    """The directory under new ids, with roles: one drawn speaker for each matched anchor, of the same gender."""
    data = read_prepared(Path(path), ["wav.scp", "spk2gender"])
    genders, spk2utt = data.genders, data.spk2utt
    roles = dict.fromkeys(data.utt2spk, "ubm")
    for gender, count in Counter(anchor_genders).items():
        speakers = [speaker for speaker in drawn(genders, seed) if genders[speaker] == gender]
        if len(speakers) < count:
            raise InputError(
                f"--mismatch-corpus: {path} has {len(speakers)} speakers of gender {gender}, and {count} are needed, "
                "as many as among the matched anchors"
            )
        for speaker in speakers[:count]:
            seconds = 0.0
            for utt in spk2utt[speaker]:
                if seconds < ANCHOR_SECONDS:
                    roles[utt] = "ubm mismatched"
                    seconds += _seconds(data, utt)

    tables = {}
    for name, table in (data.tables | {"utt2roles": roles}).items():
        prefix = _PREFIX if name in ("utt2spk", "segments") else ""  # Their values start with an id.
        tables[name] = {_PREFIX + key: prefix + value for key, value in table.items()}
    return DataDir(tables)
