"""The values of an scp file: a file, `file:offset` or `command |`, perhaps followed by a range such as `[0:9,0:12]`."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import repeat, takewhile
from typing import IO

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.errors import InputError
from sv.io.kaldi.objects import RUN_BYTES, header_of, read_array, read_object, rows_at
from sv.io.streams import split_offset, split_range

log = logging.getLogger(__name__)

_MAX_OPEN_FILES = 64
_NEAR_BYTES = 4096  # Reading so many bytes in passing costs less than another call of the system.
_NOT_AN_OFFSET = re.compile(r"\n(?![0-9]{1,18}$)", re.MULTILINE)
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


def _read_at(files: Sequence[int], offsets: IntArray, size: int) -> tuple[bytes, IntArray]:
    """Data that holds the `size` bytes from an offset of each file, and where they start in it."""
    starts = offsets - offsets.min()
    if len(set(files)) == 1 and starts.max() < len(offsets) * (size + _NEAR_BYTES):
        data = os.pread(files[0], starts.max() + size, offsets.min())
    else:
        data = b"".join(map(os.pread, files, repeat(size), offsets.tolist()))
        starts = size * np.arange(len(offsets))
    if len(data) < starts.max() + size:
        raise EOFError
    return data, starts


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
            self._archives[path] = self.enter_context(open(path, "rb"))  # noqa: SIM115
        self._archives[path].seek(offset)
        return read_object(self._archives[path], in_archive=offset > 0)

    def load(self, location: str) -> FloatArray:
        name, ranges = split_range(location)
        try:
            array = self._read(name)
        except OSError as error:
            raise InputError(error.strerror or str(error)) from None
        return array if ranges is None else _select(array, ranges)

    def load_alike(self, locations: Sequence[str], vector: FloatArray) -> Iterator[FloatArray]:
        """The vectors at the first of some locations, as the rows of a few matrices.

        It stops at or before any that is not a whole binary vector of this type and size, at an offset in an archive
        that is open, and leaves it to `load`.
        """
        header, opened = header_of(vector), {path: archive.fileno() for path, archive in self._archives.items()}
        step = RUN_BYTES // (len(header) + vector.nbytes) + 1
        with suppress(OSError, EOFError):
            for first in range(0, len(locations), step):
                paths, _, places = zip(*map(str.rpartition, locations[first : first + step], repeat(":")), strict=True)
                offsets = np.fromstring(_NOT_AN_OFFSET.split("\n" + "\n".join(places), 1)[0], int, sep="\n")
                if not (files := [opened[path] for path in takewhile(opened.__contains__, paths[: len(offsets)])]):
                    return
                data, starts = _read_at(files, offsets[: len(files)], len(header) + vector.nbytes)
                is_alike = (rows_at(data, starts, len(header)) == list(header)).all(axis=1)
                if len(starts := starts[np.logical_and.accumulate(is_alike)]):
                    yield rows_at(data, starts + len(header), vector.nbytes).view(vector.dtype)
                if len(starts) < len(paths):
                    return
