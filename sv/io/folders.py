"""Folders that appear whole or not at all.

Each is built under a hidden name. Its builder holds a lock on a file beside it, so a hidden folder whose lock is free
was left by a process that was killed. The lock is on a file because NFS keeps that of a folder to one host.
"""

import errno
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sv.errors import InputError

_HIDDEN_NAMES = f".*.{'[0-9a-f]' * 8}.incomplete"


class FolderExistsError(InputError):
    """The name of a new folder is taken."""


@contextmanager
def _claimed(partial: Path) -> Iterator[None]:
    """Hold the lock of a hidden folder, and then remove both. Fails if another process holds it."""
    lock = partial.with_suffix(".lock")
    with open(lock, "ab") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            yield
        finally:
            shutil.rmtree(partial, ignore_errors=True)
            lock.unlink(missing_ok=True)


def _remove_abandoned(parent: Path) -> None:
    for partial in parent.glob(_HIDDEN_NAMES):
        with suppress(OSError):
            if partial.lstat().st_uid == os.getuid():
                with _claimed(partial):
                    pass


@contextmanager
def new_folder(path: Path, mode: int = 0o777) -> Iterator[Path]:
    """Yield a folder to fill, which becomes `path` if the block succeeds. Only an empty folder is replaced.

    It has `mode` from the start. What killed processes were building beside it is removed.
    """
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise FolderExistsError(f"{path} exists already; remove it, or choose another name")
    final = path.resolve()
    if final == Path.cwd():  # The user's shell would be left in the folder that was replaced.
        raise InputError(f"{path} is the current directory; name a new folder")
    final.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(final.parent)
    partial = final.with_name(f".{final.name[:50]}.{os.urandom(4).hex()}.incomplete")
    with _claimed(partial):
        partial.mkdir(mode)
        yield partial
        try:
            partial.rename(final)
        except OSError as error:
            if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
                raise FolderExistsError(f"another run has made {path} meanwhile; choose another name") from None
            raise
