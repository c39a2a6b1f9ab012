"""Replacing `exp/system` without losing it, since speaker stores and indexes depend on it."""

import logging
import os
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
    if os.path.lexists(current):
        current_id = _intact_id(current)
        if new and current_id == SealedFiles(new).id:
            shutil.rmtree(new)
            return
        earlier = current.with_name(EARLIER_SYSTEMS)
        earlier.mkdir(exist_ok=True)
        name = current_id or "damaged"
        places = (earlier / (name if number == 1 else f"{name}.{number}") for number in count(1))
        kept = current.rename(next(place for place in places if not os.path.lexists(place)))
        log.warning("The earlier system, with all that was in its folder, is kept in %s", kept)
    if new:
        new.rename(current)
