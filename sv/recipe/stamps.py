"""What each finished stage was run with, so that a later stage can refuse outputs that have gone stale."""

import hashlib
import os
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sv.errors import InputError
from sv.io.datadir import TABLES
from sv.io.streams import is_input_command, split_offset, split_range
from sv.io.text import read_entries, read_json, write_json

_KIND = "sv-stage", 1
_ABSENT = "absent"
_ORIGINALS = Path("exp", "stages", "originals")  # The audio that stage 0 read, if it made copies.
_NEEDS = {0: (), 1: (0,), 2: (1,), 3: (2,), 4: (2,), 5: (4,), 6: (5,), 7: (3, 6), 8: (7,)}
# Files in the work directory that a user may edit or replace, under the first stage that reads them.
_INPUTS = {
    1: ["data/*/wav.scp", "data/*/segments"],
    2: ["data/test2enroll", "data/*/utt2*", "data/*/spk2gender", "data/*/trials", "data/*/*.scp", "data/*/skipped"],
    3: ["exp/**/ubm/final.dubm", "exp/**/ubm/postprocess.conf"],
    4: ["exp/**/ubm/final.dubm", "exp/**/ubm/postprocess.conf"],
    6: ["exp/**/nap/final.mat"],
}


@dataclass(frozen=True)
class Setting:
    """A recipe's option, and the first stage that it affects. One that names files counts by what they hold."""

    stage: int
    name: str
    value: str
    path: str


def _hash(parts: Iterable[bytes]) -> str:
    state, empty = hashlib.sha256(), True
    for part in parts:
        state.update(hashlib.sha256(part).digest())
        empty = False
    return _ABSENT if empty else state.hexdigest()[:16]


def _sizes_and_dates(paths: Iterable[str]) -> Iterator[bytes]:
    for path in paths:
        with suppress(OSError, ValueError):
            if os.path.isfile(path):
                status = os.stat(path)
                yield os.fsencode(f"{path} {status.st_size} {status.st_mtime_ns}")


def _tree(folder: Path) -> Iterator[str]:
    """The files of a corpus. Work directories inside it, and hidden files, are not part of it."""
    for root, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if os.path.isdir(os.path.join(root, "exp", "stages")):
            folders[:] = [name for name in folders if name not in ("data", "exp", "demo")]
        else:
            yield from (os.path.join(root, name) for name in sorted(files) if not name.startswith("."))


def _contents(path: Path) -> Iterator[bytes]:
    if path.is_file():
        yield path.read_bytes()
    elif (path / "utt2spk").is_file():
        yield from (name.encode() + (path / name).read_bytes() for name in TABLES if (path / name).is_file())
    else:
        yield from _sizes_and_dates(_tree(path))


def _files_named(scp: Path) -> Iterator[str]:
    for _, _, value in read_entries(scp):
        if is_input_command(value):
            with suppress(ValueError):
                words = shlex.split(value) if set("'\"\\") & set(value) else value.split()
                base = words[1] if words[0] == "cd" and len(words) > 1 else ""
                yield from filter(os.path.isabs, (os.path.join(base, word) for word in words))
        else:
            yield split_offset(split_range(value)[0])[0]


def _sources() -> Iterator[tuple[Path, list[str], list[str]]]:
    """Each data directory with the audio, or without any the features, that it names: originals, then our copies."""
    inside = os.path.join(os.path.abspath("data"), "")
    for data in sorted(table.parent for table in Path("data").glob("*/utt2spk")):
        names = ["wav.scp"] if (data / "wav.scp").exists() else ["feats.scp", "vad.scp"]
        files = dict.fromkeys(file for name in names if (data / name).exists() for file in _files_named(data / name))
        yield data, [f for f in files if not f.startswith(inside)], [f for f in files if f.startswith(inside)]


def _path(stage: int) -> Path:
    return Path("exp", "stages", f"{stage}.json")


def _state(stage: int, settings: Iterable[Setting]) -> dict[str, dict[str, str]]:
    """Relative to the current directory, which is the work directory."""
    own = [setting for setting in settings if setting.stage == stage]
    inputs = {str(path): _hash(_contents(path)) for pattern in _INPUTS.get(stage, ()) for path in Path().glob(pattern)}
    inputs |= {f"what --{s.name} names": _hash(_contents(Path(s.path))) for s in own if s.path}
    if stage == 0 and _ORIGINALS.exists():
        originals = map(os.fsdecode, _ORIGINALS.read_bytes().split(b"\0"))
        inputs["audio that noisy or filtered copies come from"] = _hash(_sizes_and_dates(originals))
    for data, files, copies in _sources() if stage == 1 else ():
        inputs[f"a file that {data} lists"] = _hash(_sizes_and_dates(files))
        inputs[f"a copy that {data} lists"] = _hash(_sizes_and_dates(copies))
    inputs |= {f"the output of stage {need}": _hash(_contents(_path(need))) for need in _NEEDS[stage]}
    return {"settings": {s.name: s.value for s in own}, "inputs": dict(sorted(inputs.items()))}


def record(stage: int, settings: Iterable[Setting]) -> None:
    if stage == 0:
        sources = list(_sources())
        copied = any(copies for _, _, copies in sources)
        files = [file for _, originals, _ in sources for file in originals if copied]
        _ORIGINALS.write_bytes(b"\0".join(map(os.fsencode, files)))
    write_json(_path(stage), *_KIND, _state(stage, settings))


def _change(stage: int, settings: Iterable[Setting]) -> str | None:
    if not _path(stage).exists():
        return f"stage {stage} has not finished"
    before, now = read_json(_path(stage), *_KIND), _state(stage, settings)
    for name, value in now["settings"].items():
        if before["settings"].get(name, value) != value:
            return f"stage {stage} ran with --{name} '{before['settings'][name]}', not '{value}'"
    for name in sorted({*before["inputs"], *now["inputs"]}):
        # A corpus that is no longer mounted does not make what was computed from it wrong.
        if now["inputs"].get(name) not in (before["inputs"].get(name), _ABSENT):
            return f"{name} has changed since stage {stage} ran"
    return None


def check(first: int, last: int, settings: Iterable[Setting]) -> None:
    """Refuse to run these stages unless every earlier one that they build on is finished and up to date."""
    needed = set(range(first, last + 1))
    for stage in range(last, -1, -1):
        needed.update(_NEEDS[stage] if stage in needed else ())
    for stage in sorted(needed - set(range(first, last + 1))):
        if change := _change(stage, settings):
            raise InputError(f"{change}; rerun with --stage {stage}")
