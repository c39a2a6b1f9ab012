"""Other toolkits' lists of labelled audio: NeMo's and Lhotse's JSON lines, and SpeechBrain's CSV."""

import csv
import gzip
import json
import math
import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sv.errors import InputError
from sv.io.audio import sample_rate
from sv.io.text import canonical

Row = Mapping[str, Any]
_NO_SPEAKER = {"", "infer", "UNK"}  # The last two are what NeMo's diarisation manifests hold.
_SPEAKER_FIELDS = "label", "spk_id", "speaker", "speaker_id"


class Entry(NamedTuple):
    """One utterance. Times are in seconds, and an end of infinity is the end of the file.

    Attributes:
        where: The manifest's `file:line`.
        channel: Of the file, if the manifest names one among several.
    """

    where: str
    speaker: str
    file: Path
    start: float = 0
    end: float = math.inf
    id: str = ""
    channel: int | None = None
    gender: str = ""


@contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"{where}: has no {error}") from None
    except (InputError, ValueError, TypeError, AttributeError, RecursionError, OverflowError, csv.Error) as error:
        raise InputError(f"{where}: {error}") from None


def _lines(manifest: Path) -> Iterator[tuple[str, str]]:
    try:
        with (gzip.open if manifest.suffix.lower() == ".gz" else open)(manifest, "rt", encoding="utf-8-sig") as stream:
            yield from ((f"{manifest}:{n}", line.strip()) for n, line in enumerate(stream, 1) if line.strip(",; \t\n"))
    except (UnicodeError, EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{manifest} is neither a folder nor a manifest in UTF-8, or is damaged") from None


def _rows(manifest: Path) -> Iterator[tuple[str, Row]]:
    """A JSON object on each line, or the rows below a header that has the column `wav`."""
    header: list[str] = []
    separator = ""
    for where, line in _lines(manifest):
        with _blaming(where):
            if header:
                cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
                if any(cells[len(header) :]):
                    raise InputError(f"has {len(cells)} columns, but the header has {len(header)}")
                yield where, {name: cell for name, cell in zip(header, cells, strict=False) if cell}
            elif line.startswith("{") and line != "{":
                yield where, json.loads(line)
            else:
                separator = max(",;\t", key=line.count)
                header = [name.strip(' "').lower() for name in line.split(separator)]
                if "wav" not in header:
                    raise InputError("expected a JSON object on each line, or a CSV header with the column wav")


def _speaker(row: Row) -> str:
    names = (canonical(str(row[field])).strip() for field in _SPEAKER_FIELDS if row.get(field) is not None)
    if (name := next(names, "")) in _NO_SPEAKER:
        raise InputError(f"names no speaker as {' or '.join(_SPEAKER_FIELDS)}")
    return name


def _file(name: str, manifest: Path) -> Path:
    """The toolkits take a relative path from the current directory, and NeMo also from the manifest's."""
    found = [path for path in (Path(name).expanduser(), manifest.parent / name) if path.is_file()]
    if not found:
        hint = "; set that variable in the environment" if name.startswith("$") else ""
        raise InputError(f"no such file: {name[:200]}{hint}")
    if not found[0].samefile(found[-1]):
        raise InputError(f"{name} is both here and beside the manifest; run this in the folder that is meant")
    return Path(os.path.abspath(found[0]))


def _channel(row: Row, field: str) -> int | None:
    """A number from 0, or the side of a call."""
    if (name := row.get(field)) in (None, "average"):
        return None
    if not (number := {"A": "0", "B": "1"}.get(str(name).upper(), str(name))).isdecimal():
        raise InputError(f"its {field} must name one channel, from 0 or as A or B, not {name!r:.80}")
    return int(number)


def _nemo(where: str, row: Row, manifest: Path) -> Entry:
    start = float(row.get("offset") or 0)
    end = start + float(row.get("duration") or math.inf)
    file = _file(row["audio_filepath"], manifest)
    return Entry(where, _speaker(row), file, start, end, channel=_channel(row, "channel_selector"))


def _speechbrain(where: str, row: Row, manifest: Path, rate_of: Callable[[Path], int]) -> Entry:
    """Its start and stop count samples. If they are equal, the utterance runs to the end of the file."""
    file = _file(os.path.expandvars(row["wav"]), manifest)
    if not all(str(row.get(name, 0)).isdecimal() for name in ("start", "stop")):
        raise InputError("start and stop count samples, so they must be whole numbers")
    first, last = int(row.get("start", 0)), int(row.get("stop", row.get("start", 0)))
    start, end = first and first / rate_of(file), math.inf if last == first else last / rate_of(file)
    return Entry(where, _speaker(row), file, start, end, str(row.get("id", "")), _channel(row, "channel"))


def _lhotse(where: str, supervision: Row, recording: Row, manifest: Path, cut: Row) -> Entry:
    """A supervision's times count from the start of its cut, and it may reach beyond that cut."""
    if changes := {each["name"] for each in recording.get("transforms") or ()} - {"Resample"}:
        raise InputError(f"Lhotse alters this recording ({', '.join(sorted(changes))}); list the original instead")
    channels = channel if isinstance(channel := supervision.get("channel", 0), list) else [channel]
    channels = [cut["channel"]] if cut.get("channel") in channels else channels
    sources = [source for source in recording["sources"] if set(channels) <= set(source["channels"])]
    if [source["type"] for source in sources] != ["file"]:
        raise InputError("its audio is not one file; write it to files with Lhotse's save_audios")
    in_file = sources[0]["channels"]
    channel = in_file.index(channels[0]) if len(channels) == 1 < len(in_file) else None
    start, end = max(0, supervision["start"]), min(supervision["start"] + supervision["duration"], cut["duration"])
    file, gender = _file(sources[0]["source"], manifest), str(supervision.get("gender")).lower()
    gender = gender[0] if gender in ("m", "f", "male", "female") else ""
    start, end = cut["start"] + start, cut["start"] + end
    return Entry(where, _speaker(supervision), file, start, end, str(supervision["id"]), channel, gender)


def _recordings_beside(supervisions: Path) -> dict[str, Row]:
    path = supervisions.with_name(supervisions.name.replace("supervisions", "recordings"))
    if path == supervisions or not path.is_file():
        raise InputError("supervisions need their recordings beside them, in a file with that word in its name instead")
    return {row["id"]: row for _, row in _rows(path)}


def read_manifest(manifest: Path) -> Iterator[Entry]:
    """Each row's fields tell its toolkit."""
    rate_of, recordings = cache(sample_rate), cache(_recordings_beside)
    for where, row in _rows(manifest):
        with _blaming(where):
            if "audio_filepath" in row:
                entries = [_nemo(where, row, manifest)]
            elif "supervisions" in row:
                entries = [_lhotse(where, each, row["recording"], manifest, row) for each in row["supervisions"]]
            elif "recording_id" in row:
                whole = {"start": 0, "duration": math.inf}
                entries = [_lhotse(where, row, recordings(manifest)[row["recording_id"]], manifest, whole)]
            elif "sources" in row or "tracks" in row:
                raise InputError("of Lhotse's manifests, give the supervisions, or cuts that are not mixed or padded")
            else:
                entries = [_speechbrain(where, row, manifest, rate_of)]
            for entry in entries:
                if not 0 <= entry.start < entry.end:
                    raise InputError(f"an utterance cannot run from {entry.start:g} s to {entry.end:g} s")
        yield from entries
