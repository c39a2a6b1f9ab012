"""Replacing `exp/system` without losing it, since speaker stores and indexes depend on it."""

import logging
import shutil
from itertools import count
from pathlib import Path

from sv.errors import InputError
from sv.system.files import EARLIER_SYSTEMS, SealedFiles

log = logging.getLogger(__name__)


def _intact_id(folder: Path) -> str | None:
    try:
        files = SealedFiles(folder)
        for name in files.names:
            files.path(name)
    except InputError:
        return None
    return files.id


def replace_system(current: Path, new: Path | None) -> None:
    """Put `new` in the place of `current`. An equal system stays as it is, and any other is moved aside whole."""
    if current.exists() or current.is_symlink():
        current_id = _intact_id(current)
        if new and current_id == SealedFiles(new).id:
            shutil.rmtree(new)
            return
        earlier = current.with_name(EARLIER_SYSTEMS)
        earlier.mkdir(exist_ok=True)
        names = (f"{current_id or 'damaged'}{f'.{number}' * (number > 1)}" for number in count(1))
        kept = current.rename(
            next(
                earlier / name for name in names if not (earlier / name).is_symlink() and not (earlier / name).exists()
            )
        )
        log.warning("The earlier system, with all that was in its folder, is kept in %s", kept)
    if new:
        new.rename(current)
