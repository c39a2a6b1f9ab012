"""Short hashes of a run's inputs. Lists and models count by their content, and audio by its size and date."""

import hashlib
import os
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sv.io.lists.datadir import TABLES, is_vector_table
from sv.io.streams import is_input_command, split_offset, split_range
from sv.io.text import read_entries

ABSENT = "absent"


def _hash(parts: Iterable[bytes]) -> str:
    state, empty = hashlib.sha256(), True
    for part in parts:
        state.update(hashlib.sha256(part).digest())
        empty = False
    return ABSENT if empty else state.hexdigest()[:16]


def of_date(path: str | Path) -> str:
    status = os.stat(path)
    return f"{status.st_size} {status.st_mtime_ns}"


def _sizes_and_dates(paths: Iterable[str]) -> Iterator[bytes]:
    for path in paths:
        with suppress(OSError, ValueError):
            if os.path.isfile(path):
                yield os.fsencode(f"{path} {of_date(path)}")


def of_dates(paths: Iterable[str]) -> str:
    return _hash(_sizes_and_dates(paths))


def _tree(folder: Path) -> Iterator[str]:
    """The files of a corpus. Work directories inside it, and hidden files, are not part of it."""
    for root, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if os.path.isdir(os.path.join(root, "exp", "stages")):
            folders[:] = [name for name in folders if name not in ("data", "exp", "demo")]
        else:
            yield from (os.path.join(root, name) for name in sorted(files) if not name.startswith("."))


def vector_tables(data: Path) -> list[Path]:
    return sorted(path for path in data.glob("*.scp") if is_vector_table(path.name))


def _contents(path: Path) -> Iterator[bytes]:
    if path.is_file():
        yield path.read_bytes()
    elif (path / "utt2spk").is_file():
        names = dict.fromkeys([*TABLES, *(table.name for table in vector_tables(path))])
        yield from (name.encode() + (path / name).read_bytes() for name in names if (path / name).is_file())
    else:
        yield from _sizes_and_dates(_tree(path))


def of_inputs(paths: Iterable[Path]) -> str:
    """Of files, data directories or corpora."""
    return _hash(part for path in paths for part in _contents(path))


def _work_data() -> str:
    return os.path.join(os.path.abspath("data"), "")


def of_lists(data: Path) -> str:
    """Of a data directory's tables, but for where in our own archives a copy lies, which depends on --nj."""
    inside = os.fsencode(_work_data())
    return _hash(line.partition(inside)[0] for content in _contents(data) for line in content.splitlines())


def _files_named(scp: Path) -> Iterator[str]:
    for _, _, value in read_entries(scp):
        if is_input_command(value):
            with suppress(ValueError):
                words = shlex.split(value) if set("'\"\\") & set(value) else value.split()
                base = words[1] if words[0] == "cd" and len(words) > 1 else ""
                yield from filter(os.path.isabs, (os.path.join(base, word) for word in words))
        else:
            yield split_offset(split_range(value)[0])[0]


def data_dirs() -> list[Path]:
    return sorted(table.parent for table in Path("data").glob("*/utt2spk"))


def sources(data: Path) -> tuple[list[str], list[str]]:
    """The audio (or else the features) and the vectors that a data directory names: the originals, and our copies."""
    names, inside = ["wav.scp"] if (data / "wav.scp").exists() else ["feats.scp", "vad.scp"], _work_data()
    names += [table.name for table in vector_tables(data)]
    files = dict.fromkeys(file for name in names if (data / name).exists() for file in _files_named(data / name))
    return [file for file in files if not file.startswith(inside)], [file for file in files if file.startswith(inside)]
