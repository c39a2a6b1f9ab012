"""Bringing a data directory within Kaldi's rules."""

import logging
import os
import shutil
from itertools import count
from pathlib import Path

from sv.datatools.validate import LENGTH_TABLES, speaker_disorder
from sv.errors import InputError, UnusableError, examples
from sv.io.audio import read_audio
from sv.io.audio.commands import with_channel
from sv.io.lists.datadir import TABLES, DataDir, Table, implied
from sv.io.lists.segments import Segment

log = logging.getLogger(__name__)


def _split_channels(data: DataDir) -> None:
    """Give each channel that a fifth field names a recording of its own."""
    segments, wavs = data.tables["segments"], data.tables["wav.scp"]
    taken = set(wavs)
    for utt, text in segments.items():
        recording, _, _, channel = Segment.parse(text)
        if channel < 0 or recording not in wavs:
            continue
        side = f"{recording}-{channel}"
        while side in taken:
            side += "_"
        for name, table in data.tables.items():
            if TABLES[name][0] == "recording" and recording in table and side not in table:
                table[side] = with_channel(table[recording], channel) if name == "wav.scp" else table[recording]
        segments[utt] = " ".join([side, *text.split()[1:3]])


def _fill_ends(segments: Table, wavs: Table) -> None:
    lengths: dict[str, float] = {}
    for utt, text in segments.items():
        recording, start, end, _ = Segment.parse(text)
        if end != -1 or recording not in wavs:
            continue
        try:
            if recording not in lengths:
                samples, rate = read_audio(wavs[recording], channel=0)
                lengths[recording] = round(len(samples) / rate, 6)
            if start >= lengths[recording]:
                raise UnusableError(f"it starts at {start:g} s but {recording} lasts {lengths[recording]:g} s")
            segments[utt] = f"{recording} {text.split()[1]} {lengths[recording]}"
        except UnusableError as error:
            log.warning("The end of %s stays -1: %s", utt, error)


def standardised(data: DataDir) -> DataDir:
    """A copy with `~` expanded and with four-field segments that have real end times. Open ends cost a decoding."""
    data = data.subset(data.utt2spk)
    if wavs := data.tables.get("wav.scp"):
        wavs.update({key: os.path.expanduser(value) for key, value in wavs.items()})
        if "segments" in data.tables:
            _split_channels(data)
            _fill_ends(data.tables["segments"], wavs)
    return data


def save(data: DataDir, path: Path, sources: list[Path], *, keep_old: bool = True) -> None:
    """Write a directory made from others, and carry over their `frame_shift` if they agree on it.

    Args:
        keep_old: Back up the tables that are there if any line of them would be lost, not only a whole table.
    """
    if path.exists() and any(map(path.samefile, sources)):
        raise InputError(f"{path} is both an input and the output; write to a new directory")
    if lost := data.displaced(path):
        log.warning("%s no longer has %s; its old files are in %s", path, ", ".join(lost), _back_up(path))
    elif keep_old:
        back_up_if_changed(standardised(data), path)
    standardised(data).write(path)
    shifts = {file.read_bytes() if file.exists() else b"" for file in (source / "frame_shift" for source in sources)}
    (path / "frame_shift").unlink(missing_ok=True)
    if len(shifts) == 1 and (shift := shifts.pop()):
        (path / "frame_shift").write_bytes(shift)


def back_up_if_changed(data: DataDir, path: Path) -> None:
    """Keep a copy of the tables in `path` if writing `data` there would lose any of their lines."""
    for name, table in data.subset(data.utt2spk).tables.items():
        lines = {f"{key} {value}".encode() for key, value in table.items()}
        if (path / name).is_file() and not lines.issuperset((path / name).read_bytes().splitlines()):
            log.warning("%s held other data; its old files are in %s", path, _back_up(path))
            return


def _back_up(path: Path) -> Path:
    backup = next(folder for n in count() if not (folder := path / f".backup{f'.{n}' if n else ''}").exists())
    backup.mkdir()
    for name in [*TABLES, "spk2utt"]:
        if (path / name).exists():
            shutil.copy2(path / name, backup)
    return backup


def fix(path: Path) -> None:
    """Sort, clean up, and keep the utterances that every table covers. Nothing changes if that fails."""
    data = DataDir.read(path, repairing=True)
    for name in data.tables.keys() & LENGTH_TABLES:
        data.tables[name] = {key: length for key, length in data.tables[name].items() if float(length)}
    if "utt2session" in data.tables and (alone := data.uncovered("utt2session")):
        log.warning("%d utterances had no session, and get their recording as one: %s", len(alone), examples(alone))
    for name in data.tables.keys() & {"utt2session", "utt2uniq"}:
        data.tables[name] = (implied(data, name) or {}) | data.tables[name]
    kept = set(data.utt2spk)
    for name in data.tables:
        if name != "skipped" and (lost := data.uncovered(name)):
            log.warning("%s has nothing for %d utterances: %s", path / name, len(lost), examples(lost))
            kept -= set(lost)
            if not kept:
                raise InputError(f"no utterance would remain after filtering by {path / name}; correct or remove it")
    fixed = standardised(data.subset(kept))
    backup = _back_up(path)
    fixed.write(path)
    log.info("Kept %d of %d utterances; the old files are in %s", len(kept), len(data.utt2spk), backup)
    if pair := speaker_disorder(fixed.utt2spk):
        log.warning("%s and %s sort unlike their speakers, so validation needs --no-spk-sort", *pair)
