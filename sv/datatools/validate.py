"""Kaldi's rules for a data directory. Our readers ask for less: they take any order and any line ending."""

import codecs
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from sv.errors import InputError, examples
from sv.io.lists.datadir import TABLES, DataDir, Table, invert, read_rows
from sv.io.lists.segments import Segment
from sv.io.text import read_entries
from sv.settings import Settings, setting

log = logging.getLogger(__name__)

LENGTH_TABLES = ("utt2dur", "reco2dur", "utt2num_frames")
_FIX = "fix_data_dir.sh repairs this"
_GENDERS = ([b"m"], [b"f"])


@dataclass(frozen=True)
class ValidateSettings(Settings):
    no_feats: bool = setting(False, "Do not require feats.scp")
    no_text: bool = setting(False, "Do not require text")
    no_wav: bool = setting(False, "Do not require wav.scp")
    no_spk_sort: bool = setting(False, "Allow utterance ids that sort in another order than their speakers")
    non_print: bool = setting(False, "Allow unprintable characters in text")


def speaker_disorder(utt2spk: Table) -> tuple[str, str] | None:
    """The first pair of neighbouring utterances whose speakers sort the other way round."""
    return next(((a, b) for a, b in pairwise(sorted(utt2spk)) if utt2spk[a] > utt2spk[b]), None)


def _check_bytes(path: Path) -> None:
    with open(path, "rb") as stream:
        for number, raw in enumerate(stream, 1):
            faults = {
                "byte-order mark": raw.startswith(codecs.BOM_UTF8),
                "carriage return (a Windows line ending)": raw.endswith(b"\r\n"),
                "blank line": raw.isspace(),
                "no newline at the end of the file": not raw.endswith(b"\n"),
                "gender is not a lower-case m or f": path.name == "spk2gender" and raw.split()[1:] not in _GENDERS,
            }
            for fault in filter(faults.get, faults):
                raise InputError(f"{path}:{number}: {fault}; {_FIX}")


def _value_fault(name: str, value: str, settings: ValidateSettings) -> str | None:
    if name == "segments" and (Segment.parse(value).end == -1 or Segment.parse(value).channel >= 0):
        return f"Kaldi's scripts take neither an end time of -1 nor a fifth field; {_FIX}"
    if name == "wav.scp" and value.startswith("~"):
        return f"nothing expands the ~ in a file name; {_FIX}"
    if name in LENGTH_TABLES and not float(value):
        return "the length must be above 0"
    if name == "reco2file_and_channel" and value.split()[1] not in ("A", "B", "1"):
        return "the side must be A or B"
    if name == "text" and not settings.non_print and not value.replace("\t", " ").isprintable():
        return "unprintable character; --non-print allows it"
    return None


def _checked_rows(path: Path, settings: ValidateSettings) -> dict[str, tuple[str, str]]:
    """Each key's `file:line` and value."""
    rows, previous = {}, ""
    for where, key, value in read_entries(path) if path.name == "spk2utt" else read_rows(path):
        if key == previous:
            raise InputError(f"{where}: duplicate key {key}")
        if key < previous:
            raise InputError(f"{where}: {key} sorts before {previous} in byte order (LC_ALL=C); {_FIX}")
        if fault := _value_fault(path.name, value, settings):
            raise InputError(f"{where}: {fault}")
        rows[key], previous = (where, value), key
    _check_bytes(path)
    return rows


def _check_keys(path: Path, rows: dict[str, tuple[str, str]], needed: Table, kind: str, source: str) -> None:
    """`needed` gives the line that asks for each key."""
    if extra := [key for key in rows if key not in needed]:
        raise InputError(f"{rows[extra[0]][0]}: {_counted(extra, kind)} not in {source}; {_FIX}")
    if missing := [key for key in needed if key not in rows]:
        raise InputError(f"{needed[missing[0]]}: {_counted(missing, kind)} not in {path}; {_FIX}")


def _counted(keys: list[str], kind: str) -> str:
    return f"{kind} {keys[0]} is" if len(keys) == 1 else f"{len(keys)} {kind}s ({examples(keys)}) are"


def _first_lines(rows: Iterable[tuple[str, str]]) -> Table:
    """The line on which each speaker or recording is first named."""
    lines: Table = {}
    for where, value in rows:
        lines.setdefault(value.split()[0], where)
    return lines


def validate(path: Path, settings: ValidateSettings) -> None:
    """Raise at the first fault, naming its file and line."""
    utt2spk = DataDir.read(path, names=["utt2spk"]).utt2spk
    for name, waived in {"feats.scp": settings.no_feats, "text": settings.no_text, "wav.scp": settings.no_wav}.items():
        if not waived and not (path / name).exists():
            raise InputError(f"{path / name} is missing; if that is intended, give --no-{name.removesuffix('.scp')}")
    if not (path / "spk2utt").exists():
        raise InputError(f"{path / 'spk2utt'} is missing; {_FIX}")
    names = [name for name in [*TABLES, "spk2utt"] if name != "skipped" and (path / name).exists()]
    tables = {name: _checked_rows(path / name, settings) for name in names}

    utts = {utt: where for utt, (where, _) in tables["utt2spk"].items()}
    needed = {"utterance": (utts, "utt2spk"), "speaker": (_first_lines(tables["utt2spk"].values()), "utt2spk")}
    if "segments" in tables:
        needed["recording"] = (_first_lines(tables["segments"].values()), "segments")
    for name, rows in tables.items():
        kind = "speaker" if name == "spk2utt" else TABLES[name][0]
        kind = kind if kind in needed else "utterance"
        _check_keys(path / name, rows, needed[kind][0], kind, needed[kind][1])
    spk2utt = invert(utt2spk)
    for speaker, (where, listed) in tables["spk2utt"].items():
        if listed.split() != spk2utt[speaker]:
            raise InputError(f"{where}: these are not the utterances of {speaker} in utt2spk, in order; {_FIX}")
    if not settings.no_spk_sort and (pair := speaker_disorder(utt2spk)):
        a, b = pair
        raise InputError(
            f"{utts[b]}: {b} sorts after {a}, but its speaker {utt2spk[b]} sorts before {utt2spk[a]}; start utterance "
            "ids with the speaker and a hyphen, pad speaker ids to one length, or give --no-spk-sort"
        )
    if len(spk2utt) == 1:
        log.warning("%s has only one speaker", path)
