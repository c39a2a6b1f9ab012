"""The values of an scp file: a file, `file:offset` or `command |`, perhaps followed by a range such as `[0:9,0:12]`."""

import logging
import re
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from itertools import islice
from typing import IO

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.kaldi.objects import RUN_BYTES, header_of, read_array, read_object
from sv.io.streams import split_offset, split_range

log = logging.getLogger(__name__)

_MAX_OPEN_FILES = 64
_BUFFER_BYTES = 1 << 15  # Few reads for vectors in order, and little waste for those that are not.
_ROW_OVERRUN = 3  # Segment times that were rounded may reach this far past the last frame.


def _select(array: FloatArray, ranges: str) -> FloatArray:
    """Ranges are zero-based and inclusive, and `:` is everything."""
    fault = InputError(f"the range [{ranges}] does not fit {' x '.join(map(str, array.shape))} values")
    parts = ranges.replace(" ", "").split(",")
    if len(parts) > array.ndim:
        raise fault
    slices = []
    for part, size, overrun in zip(parts, array.shape, (_ROW_OVERRUN, 0), strict=False):
        match = re.fullmatch(r"([0-9]{1,10}):([0-9]{1,10})", f"0:{size - 1}" if part == ":" else part)
        if not match:
            raise InputError(f"expected a range like [0:9] or [0:9,0:12], found [{ranges}]")
        first, last = int(match[1]), int(match[2])
        if not first <= last < size + overrun or first >= size:
            raise fault
        if last >= size:
            log.warning("The range [%s] is cut short at the last of %d rows", ranges, size)
        slices.append(slice(first, last + 1))
    return array[tuple(slices)].copy()


class LocationReader(ExitStack):
    """Loads what scp values point to, keeping archives open between entries."""

    def __init__(self) -> None:
        super().__init__()
        self._archives: dict[str, IO[bytes]] = {}

    def _read(self, name: str) -> FloatArray:
        path, offset = split_offset(name)
        if offset is None:
            return read_array(name)
        if path not in self._archives:
            if len(self._archives) == _MAX_OPEN_FILES:
                self.close()
                self._archives.clear()
            self._archives[path] = self.enter_context(open(path, "rb", _BUFFER_BYTES))  # noqa: SIM115
        self._archives[path].seek(offset)
        return read_object(self._archives[path], in_archive=offset > 0)

    def load(self, location: str) -> FloatArray:
        name, ranges = split_range(location)
        try:
            array = self._read(name)
        except OSError as error:
            raise InputError(error.strerror or str(error)) from None
        return array if ranges is None else _select(array, ranges)

    def load_alike(self, locations: Iterable[str], path: str, vector: FloatArray) -> FloatArray:
        """The vectors at the first few of some offsets in the archive that `vector` was just loaded from, as rows.

        It stops before any entry that is not a whole binary vector of that type and size, and leaves it to `load`.
        """
        archive, header, start = self._archives[path], header_of(vector), len(path) + 1
        size = len(header) + vector.nbytes
        entries: list[bytes] = []
        with suppress(OSError):
            for location in islice(locations, RUN_BYTES // size):
                archive.seek(int(location[start:]))
                if len(entry := archive.read(size)) < size or not entry.startswith(header):
                    break
                entries.append(entry)
        return np.frombuffer(b"".join(entries), np.uint8).reshape(-1, size)[:, len(header) :].copy().view(vector.dtype)
