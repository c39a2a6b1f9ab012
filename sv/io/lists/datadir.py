"""Kaldi data directories."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from sv.errors import InputError, examples
from sv.io.lists.segments import Segment
from sv.io.streams import Name
from sv.io.text import read_lines, refuse_mixed_accents, write_table

Table = dict[str, str]

_KINDS = "utterance", "recording", "speaker"
_WORD, _REST = r"\S+", r".+"
_COUNT = r"[0-9]+"
_SECONDS = r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"


def is_vector_table(name: str) -> bool:
    """Whether a file of a data directory can only be a table of vectors, which users name as they like."""
    return name.endswith(".scp") and name not in ("wav.scp", "feats.scp", "vad.scp", "cmvn.scp")


class _Formats(dict[str, tuple[str, str, str]]):
    def __missing__(self, name: str) -> tuple[str, str, str]:
        if not is_vector_table(name):
            raise KeyError(name)
        return self["xvector.scp"]


# File name: what its keys are, the pattern of the rest of a line, and that pattern in words.
_KNOWN = {
    "utt2spk": ("utterance", _WORD, "<speaker>"),
    "segments": ("utterance", _REST, "<recording> <start> <end>"),
    "feats.scp": ("utterance", _REST, "<location>"),
    "vad.scp": ("utterance", _REST, "<location>"),
    "xvector.scp": ("utterance", _REST, "<location>"),
    "text": ("utterance", r".*", "<words>"),
    "skipped": ("utterance", _REST, "<reason>"),
    "utt2dur": ("utterance", _SECONDS, "<seconds>"),
    "utt2lang": ("utterance", _REST, "<language>"),
    "utt2num_frames": ("utterance", _COUNT, "<count>"),
    "utt2num_voiced": ("utterance", _COUNT, "<count>"),
    "utt2roles": ("utterance", _REST, "<role>..."),
    "utt2session": ("utterance", _WORD, "<session>"),
    "utt2uniq": ("utterance", _WORD, "<original utterance>"),
    "wav.scp": ("recording", _REST, "<file or command>"),
    "reco2dur": ("recording", _SECONDS, "<seconds>"),
    "reco2file_and_channel": ("recording", r"\S+\s+\S+", "<file> <side>"),
    "spk2gender": ("speaker", r"(?i)m|f|male|female", "m|f"),
    "cmvn.scp": ("speaker", _REST, "<location>"),
}
TABLES = _Formats(_KNOWN)
# The tables whose ids nothing else would check, and whether each needs a line for every id.
_LABELS = {"utt2uniq": False, "utt2session": True, "utt2roles": True, "spk2gender": False}


def read_rows(path: Name, table: str = "") -> Iterator[tuple[str, str, str]]:
    """Yield `file:line`, key and value from one of `TABLES`, with the value checked and spelt as Kaldi wants.

    Args:
        table: Which one it is, if not the file's name.
    """
    table = table or Path(path).name
    kind, pattern, shape = TABLES[table]
    matches = re.compile(pattern).fullmatch
    for where, line in read_lines(path):
        key, *rest = line.split(None, 1)
        value = "".join(rest)
        if not matches(value):
            raise InputError(f"{where}: expected <{kind}> {shape}, separated by blanks, but found '{line[:80]}'")
        if table == "segments":
            Segment.parse(value, where)
            value = " ".join(value.split())
        yield where, key, value[0].lower() if table == "spk2gender" else value


def _read_table(path: Name, allow_repeats: bool, name: str = "") -> Table:
    table: Table = {}
    for where, key, value in read_rows(path, name):
        if key in table and table[key] != value:
            raise InputError(f"{where}: duplicate key {key}, with another value; remove the line that is wrong")
        if key in table and not allow_repeats:
            raise InputError(f"{where}: duplicate key {key}; fix_data_dir.sh removes repeated lines")
        table[key] = value
    refuse_mixed_accents(path, table.values() if TABLES[name or Path(path).name][1] == _WORD else ())
    return dict(sorted(table.items()))


def read_genders(name: Name) -> Table:
    """A `spk2gender` under any name."""
    return _read_table(name, False, "spk2gender")


def invert(utt2spk: Mapping[str, str]) -> dict[str, list[str]]:
    """Each speaker's utterances, both in byte order."""
    spk2utt: dict[str, list[str]] = {}
    for speaker, utt in sorted((speaker, utt) for utt, speaker in utt2spk.items()):
        spk2utt.setdefault(speaker, []).append(utt)
    return spk2utt


@dataclass
class DataDir:
    """Tables by file name. `utt2spk` says which utterances there are, and `spk2utt` is derived from it."""

    tables: dict[str, Table]

    @classmethod
    def read(cls, path: str | Path, *, names: Iterable[str] = TABLES, repairing: bool = False) -> "DataDir":
        """Read those of the tables that exist. Each line is checked, and that the labels fit the utterances.

        Args:
            repairing: Let through the repeated and missing lines that fix_data_dir.sh deals with.
        """
        path = Path(path)
        if not (path / "utt2spk").is_file():
            raise InputError(
                f"{path} is not a data directory: it has no utt2spk; make_data_dir.py makes one from a folder of audio"
            )
        data = cls({name: _read_table(path / name, repairing) for name in names if (path / name).exists()})
        if not data.utt2spk:
            raise InputError(f"{path / 'utt2spk'} is empty")
        if sessions := data.tables.get("utt2session"):  # A copy that has no line is in its original's session.
            originals = data.tables.get("utt2uniq", {}).items()
            data.tables["utt2session"] = {utt: sessions[to] for utt, to in originals if to in sessions} | sessions
        for name in ("utt2uniq", "utt2session") if repairing else _LABELS:
            if name in data.tables:
                data._check_labels(path / name, must_cover=_LABELS[name] and not repairing)
        return data

    def _check_labels(self, path: Path, must_cover: bool) -> None:
        """Lines for other ids are harmless, as after taking a subset, unless some of our own ids have no line."""
        kind, table = TABLES[path.name][0], self.tables[path.name]
        ids = set(self.utt2spk.values() if kind == "speaker" else self.utt2spk)
        originals = table.values() if path.name == "utt2uniq" else ()
        missing, unknown = sorted(ids.difference(table, originals)), sorted(table.keys() - ids)
        if missing and (unknown or must_cover or not table):
            fault = f"{path} has nothing for {len(missing)} of the {len(ids)} {kind}s ({examples(missing)})"
            if unknown:
                raise InputError(
                    f"{fault}, but names {examples(unknown)}, which utt2spk lacks; correct or remove those"
                )
            raise InputError(f"{fault}; add their lines, or remove the file")

    def displaced(self, path: str | Path) -> list[str]:
        """The tables in `path` that writing this there would remove."""
        return [name for name in TABLES if name not in self.tables and Path(path, name).exists()]

    def write(self, path: str | Path) -> None:
        """Write what the tables say of the utterances in `utt2spk`, and remove known tables left from before."""
        path = Path(path)
        if not self.utt2spk:
            raise InputError(f"{path} would have no utterances")
        tables = {
            name: table for name, table in self.subset(self.utt2spk).tables.items() if table or name not in _LABELS
        }
        tables["spk2utt"] = {speaker: " ".join(utts) for speaker, utts in self.spk2utt.items()}
        path.mkdir(parents=True, exist_ok=True)
        for name in TABLES.keys() - tables.keys():
            (path / name).unlink(missing_ok=True)
        for name in sorted(tables, key=lambda name: name == "utt2spk"):  # Last: it makes a folder a data directory.
            if (path / name).is_symlink():  # Writing through it would change another directory.
                (path / name).unlink()
            write_table(path / name, tables[name])

    def subset(self, utts: Iterable[str]) -> "DataDir":
        """These utterances, with their speakers and recordings."""
        wanted = set(utts)
        if unknown := wanted - self.utt2spk.keys():
            raise InputError(f"{len(unknown)} utterances are not in utt2spk: {examples(sorted(unknown))}")
        keys = {kind: sorted({self._key(utt, kind) for utt in wanted}) for kind in _KINDS}
        tables = {}
        for name, table in self.tables.items():
            tables[name] = {key: table[key] for key in keys[TABLES[name][0]] if key in table}
        return DataDir(tables)

    def _key(self, utt: str, kind: str) -> str:
        """The key that an utterance needs in this kind of table."""
        if kind == "speaker":
            return self.utt2spk[utt]
        return self.recording(utt) if kind == "recording" else utt

    def uncovered(self, name: str) -> list[str]:
        """The utterances for which a table has no line."""
        return [utt for utt in self.utt2spk if self._key(utt, TABLES[name][0]) not in self.tables[name]]

    def recording(self, utt: str) -> str:
        """The utterance's key in `wav.scp`."""
        return self.tables.get("segments", {}).get(utt, utt).partition(" ")[0]

    @property
    def utt2spk(self) -> Table:
        return self.tables["utt2spk"]

    @property
    def spk2utt(self) -> dict[str, list[str]]:
        return invert(self.utt2spk)

    @property
    def genders(self) -> Table:
        """`m` or `f` for every speaker, or nothing if there is no `spk2gender`."""
        genders = self.tables.get("spk2gender", {})
        if genders and (missing := set(self.utt2spk.values()) - genders.keys()):
            raise InputError(f"spk2gender lacks {len(missing)} speakers: {examples(sorted(missing))}")
        return {speaker: genders[speaker] for speaker in self.spk2utt} if genders else {}

    @property
    def sessions(self) -> Table:
        """Each utterance's session: from `utt2session`, else its recording, else itself."""
        named = self.tables.get("utt2session", {})
        return {utt: named.get(utt) or self.recording(utt) for utt in self.utt2spk}


def implied(data: DataDir, name: str) -> Table | None:
    """What it means for a directory to lack a table, where that means something."""
    if name == "segments" and "wav.scp" in data.tables:
        return {utt: f"{utt} 0 -1" for utt in data.utt2spk}
    if name == "utt2uniq":
        return {utt: utt for utt in data.utt2spk}
    return data.sessions if name == "utt2session" else None


def combine(dirs: Iterable[DataDir]) -> DataDir:
    """The union. A table is left out unless every directory has it or implies it. Shared keys must agree."""
    dirs = list(dirs)
    tables: dict[str, Table] = {}
    for name in filter(lambda name: any(name in data.tables for data in dirs), TABLES):
        parts = [data.tables[name] if name in data.tables else implied(data, name) for data in dirs]
        if None in parts:
            continue
        merged: Table = {}
        for part in filter(None, parts):
            for key, value in part.items():
                if merged.setdefault(key, value) != value:
                    raise InputError(f"{name}: {key} is '{merged[key]}' in one directory and '{value}' in another")
        tables[name] = dict(sorted(merged.items()))
    return DataDir(tables)
