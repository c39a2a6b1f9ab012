"""The second corpus of Yang et al., which joins the UBM's data and gives the mismatched anchors."""

from collections import Counter
from collections.abc import Iterable

from corpus.disc import drawn
from sv.errors import InputError, UnusableError
from sv.io.audio import read_audio
from sv.io.datadir import DataDir
from sv.io.segments import Segment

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
    data = DataDir.read(path)
    genders, spk2utt = data.genders, data.spk2utt
    if "wav.scp" not in data.tables or not genders:
        raise InputError(f"--mismatch-corpus: {path} needs wav.scp and spk2gender")
    for name, keys in [("segments", data.utt2spk), ("wav.scp", map(data.recording, data.utt2spk))]:
        if name in data.tables and (missing := set(keys) - data.tables[name].keys()):
            raise InputError(f"--mismatch-corpus: {path}/{name} has no {min(missing)}; run utils/fix_data_dir.sh")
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

    tables = data.tables | {"utt2roles": roles}
    prefixes = {"utt2spk": _PREFIX, "segments": _PREFIX, "wav.scp": "", "spk2gender": "", "utt2roles": ""}
    return DataDir(
        {
            name: {_PREFIX + key: prefix + value for key, value in tables[name].items()}
            for name, prefix in prefixes.items()
            if name in tables
        }
    )
