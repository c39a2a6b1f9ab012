"""A user's own data directories, made fit to be copied into a work directory. They are only read."""

from collections.abc import Sequence
from pathlib import Path

from sv.datatools.relative_paths import absolute_table
from sv.datatools.repair import standardised
from sv.errors import InputError, examples
from sv.io.audio.commands import as_decoding, with_channel
from sv.io.lists.datadir import DataDir, invert, is_vector_table

AUDIO, FEATURES = ["wav.scp"], ["feats.scp", "vad.scp"]
_LABELS = ["utt2spk", "segments", "spk2gender", "utt2session", "utt2uniq", "utt2roles"]


def choose_source(paths: list[Path], choices: Sequence[list[str]], vectors: Sequence[str] = ()) -> list[str]:
    """The tables that hold the speech: the first of the choices that all directories have, and any of vectors."""
    if absent := [str(path) for path in paths if not (path / "utt2spk").exists()]:
        raise InputError(f"{absent[0]} has no utt2spk; make_data_dir.py makes a data directory from a folder of audio")
    for table in (path / name for path in paths for name in vectors if not (path / name).exists()):
        raise InputError(f"{table.parent} has no {table.name}; put the vectors there, or name their table in --vectors")
    lacking = []
    for names in choices or [[]]:
        absent = [str(path / name) for path in dict.fromkeys(paths) for name in names if not (path / name).exists()]
        if not absent:
            return [*names, *vectors]
        lacking += absent
    needed = ", or else all need ".join(" and ".join(names) for names in choices)
    raise InputError(f"all the directories need {needed}; missing: {', '.join(lacking)}")


def read_user_dir(path: Path, source: list[str]) -> DataDir:
    return DataDir.read(path, names=_LABELS + source)


def require_coverage(data: DataDir, path: Path, table: str) -> None:
    if lost := data.uncovered(table):
        raise InputError(
            f"{path / table} has nothing for {len(lost)} utterances: {examples(lost)}; "
            "add them, or drop them with utils/fix_data_dir.sh"
        )


def completed(data: DataDir, path: Path, source: list[str], channel: int) -> DataDir:
    """Check that the tables cover the utterances, and make them independent of where they were found."""
    data = data.subset(data.utt2spk)
    for name in [name for name in ["segments", *source, "utt2roles"] if name in data.tables]:
        if not is_vector_table(name):  # Extractors leave out short utterances, which then count as skipped.
            require_coverage(data, path, name)
    for name in source:
        data.tables[name] = absolute_table(path / name, data.tables[name])
    if "utt2session" in data.tables or ("wav.scp" not in source and "segments" in data.tables):
        data.tables["utt2session"] = data.sessions
    if "wav.scp" in source and channel >= 0:
        _choose_channel(data, channel)
    return data


def _choose_channel(data: DataDir, channel: int) -> None:
    """Apply to whatever has chosen no channel itself."""
    wavs, segments = data.tables["wav.scp"], data.tables.get("segments", {})
    undecided = {key for key, value in wavs.items() if not (decoding := as_decoding(value)) or decoding.channel < 0}
    for utt in data.utt2spk:
        if data.recording(utt) in undecided and not segments:
            wavs[utt] = with_channel(wavs[utt], channel)
        elif data.recording(utt) in undecided and len(segments[utt].split()) == 3:
            segments[utt] += f" {channel}"


def settle_copies(data: DataDir) -> None:
    """Put each copy in its original's session. Where the original is absent, its first copy stands for it."""
    if "utt2uniq" not in data.tables:
        return
    groups = {utt: data.tables["utt2uniq"].get(utt, utt) for utt in data.utt2spk}
    heads = {group: group if group in utts else utts[0] for group, utts in invert(groups).items()}
    originals, sessions = {utt: heads[group] for utt, group in groups.items()}, data.sessions
    data.tables |= {"utt2uniq": originals, "utt2session": {utt: sessions[originals[utt]] for utt in originals}}


def write_copy(data: DataDir, path: Path) -> None:
    if "wav.scp" not in data.tables:
        data.tables.pop("segments", None)  # Its recordings live on as sessions.
    standardised(data).write(path)
