"""Folders that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sv.errors import InputError


@contextmanager
def new_folder(path: Path, mode: int = 0o777) -> Iterator[Path]:
    """Yield a folder to fill, which becomes `path` if the block succeeds. Only an empty folder is replaced."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} exists already; remove it, or choose another name")
    final = path.resolve()
    if final == Path.cwd():  # The user's shell would be left in the folder that was replaced.
        raise InputError(f"{path} is the current directory; name a new folder")
    partial = final.with_name(f".{final.name[:50]}.{os.urandom(4).hex()}.incomplete")
    partial.mkdir(mode, parents=True)
    try:
        yield partial
        partial.rename(final)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
