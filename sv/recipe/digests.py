"""Short hashes of a run's inputs. Lists and models count by their content, and audio by its size and date."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sv.datatools.audio_sources import source_of
from sv.io.audio.commands import literal_words
from sv.io.lists.datadir import TABLES, is_vector_table
from sv.io.streams import is_input_command, split_offset, split_range
from sv.io.text import read_entries

ABSENT = "absent"
_CHANGE_OF_FOLDER = re.compile(r"cd (/[\w@%+=:,./-]*|'/[^']*') && ")  # As stage 0 writes it before relative paths.
_ABSOLUTE_PATH = re.compile(r"""(?<=['"])/[^'"]+|/[^\s'"|<>;&()]+""")
_PLAYLISTS = (".m3u", ".m3u8", ".pls", ".ffconcat", ".ffcat", ".txt", ".mpd")  # sox or ffmpeg read what these name.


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


def _own_archives() -> str:
    """The pattern of the archives in which stage 0 keeps its noisy and filtered copies."""
    return re.escape(os.path.abspath("data")) + r"/[^/]+/audio/.*"


def of_lists(data: Path) -> str:
    """Of a data directory's tables, but for where in our own archives a copy lies, which depends on --nj."""
    return _hash(re.sub(os.fsencode(_own_archives()), b"", content) for content in _contents(data))


def _only_file(value: str) -> str | None:
    """The file that an scp value reads, if it is certain to read nothing else."""
    if not is_input_command(value := split_range(value)[0]):
        file = split_offset(value)[0]
        return file if os.path.isfile(file) or not os.path.exists(file) else None
    if match := _CHANGE_OF_FOLDER.match(value):
        words = literal_words(value[match.end() :])
        paths = {word: os.path.join(match[1].strip("'"), word) for word in words}
        value = shlex.join(paths[word] if os.path.isfile(paths[word]) else word for word in words) + " |"
    source, _ = source_of(value)
    return source.name if source.is_file and not source.name.lower().endswith(_PLAYLISTS) else None


def data_dirs() -> list[Path]:
    return sorted(table.parent for table in Path("data").glob("*/utt2spk"))


class Sources:
    """The audio (or else the features) and the vectors that a data directory names.

    Attributes:
        originals: The user's files, as far as they are known.
        copies: The archives of our own copies.
    """

    def __init__(self, data: Path) -> None:
        names = ["wav.scp"] if (data / "wav.scp").exists() else ["feats.scp", "vad.scp"]
        tables = [data / name for name in names if (data / name).exists()] + vector_tables(data)
        files: list[str] = []
        self._are_all_known = True
        for value in dict.fromkeys(value for table in tables for _, _, value in read_entries(table)):
            if file := _only_file(value):
                files.append(file)
            else:
                files += _ABSOLUTE_PATH.findall(value)
                self._are_all_known = False
        is_copy = re.compile(_own_archives()).fullmatch
        self.originals = [file for file in dict.fromkeys(files) if not is_copy(file)]
        self.copies = [file for file in dict.fromkeys(files) if is_copy(file)]

    def proof(self) -> str:
        """A value that recurs only if no original has changed. No program can set a file's change time back."""
        if not self._are_all_known:
            return os.urandom(8).hex()
        statuses = (os.stat(file) for file in self.originals if os.path.isfile(file))
        return _hash(f"{status.st_ino} {status.st_ctime_ns}".encode() for status in statuses)
