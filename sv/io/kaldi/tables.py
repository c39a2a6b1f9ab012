"""Kaldi's tables of matrices and vectors, named by rspecifiers and wspecifiers."""

import logging
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError, examples
from sv.io.kaldi.entries import open_entry_writer, read_archive
from sv.io.kaldi.locations import LocationReader
from sv.io.kaldi.objects import checked, encode, located, read_object
from sv.io.kaldi.specifiers import Rspecifier, parse_rspecifier, parse_wspecifier
from sv.io.origin import Origin
from sv.io.text import read_entries

log = logging.getLogger(__name__)

Entries = Iterator[tuple[str, FloatArray]]
_LARGEST_INPUT = 1e15  # The models add up squares in single precision, which overflows at 3e38.


def _usable(array: FloatArray, ndim: int | None) -> FloatArray:
    """Whoever asks for vectors or matrices will compute with them. An entry that is only copied may be larger."""
    return checked(array, ndim, _LARGEST_INPUT) if ndim else checked(array, ndim)


def _scp_entries(spec: Rspecifier, keys: Collection[str] | None) -> Entries:
    with LocationReader() as reader:
        for where, key, location in read_entries(spec.target):
            if keys is None or key in keys:
                try:
                    with located(f"{where}: {key} at '{location[:200]}'"):
                        array = reader.load(location)
                except InputError as error:
                    if not spec.permissive:
                        raise
                    log.warning("Skipping %s", error)
                else:
                    yield key, array


def _entries(rspecifier: str, ndim: int | None, keys: Collection[str] | None) -> Entries:
    spec = parse_rspecifier(rspecifier)
    wanted = None if keys is None else set(keys)
    seen = set()
    promised_order, previous = spec.sorted, ""
    for key, array in _scp_entries(spec, wanted) if spec.kind == "scp" else read_archive(spec, read_object):
        if key in seen:
            raise InputError(f"{rspecifier}: duplicate key {key}")
        if promised_order and key < previous:
            promised_order = False
            log.warning("%s: 's' promises keys in byte order, but %s comes before %s", rspecifier, previous, key)
        seen.add(key)
        previous = key
        if wanted is None or key in wanted:
            with located(f"{rspecifier}: {key}"):
                array = _usable(array, ndim)
            yield key, array
    if missing := sorted((wanted or set()) - seen):
        raise InputError(f"{rspecifier}: no entry for {len(missing)} of the keys needed: {examples(missing)}")


def read_arrays(
    rspecifier: str, *, ndim: int | None = None, dim: int | None = None, keys: Collection[str] | None = None
) -> Entries:
    """Yield the keys and arrays of a table in its own order. Values are finite and keys unique.

    Args:
        ndim: Demand vectors (1) or matrices (2), all with the same last dimension. A matrix may have no rows.
        dim: Demand this last dimension.
        keys: Yield only these, and fail at the end if any is missing.
    """
    reason = f"{dim} is needed"
    for key, array in _entries(rspecifier, ndim, keys):
        if array.shape == (0, 0):
            array = array.reshape(0, dim or 0)
        elif dim is None and ndim:
            dim, reason = array.shape[-1], f"{key} has {array.shape[-1]}"
        elif dim not in (None, array.shape[-1]):
            raise InputError(f"{rspecifier}: {key} has dimension {array.shape[-1]}, but {reason}")
        yield key, array


def table_keys(rspecifier: str) -> list[str] | None:
    """The keys of a table, if they can be known without reading its entries or using up a pipe."""
    spec = parse_rspecifier(rspecifier)
    if spec.kind == "scp" and not spec.permissive and os.path.isfile(spec.target):
        return [key for _, key, _ in read_entries(spec.target)]
    return None


def read_vectors(
    rspecifier: str, keys: Sequence[str] | None = None, dim: int | None = None
) -> tuple[list[str], FloatArray]:
    """The keys of a table, or those given, and their vectors as the rows of one float32 matrix."""
    if keys is None:
        keys = table_keys(rspecifier)
    entries = read_arrays(rspecifier, ndim=1, dim=dim, keys=keys)
    first = next(entries, None)
    if first is None or not first[1].size:
        raise InputError(f"{rspecifier}: found no vectors")
    entries, dim = chain([first], entries), len(first[1])
    if keys is None:
        found: list[str] = []

        def vectors() -> Iterator[FloatArray]:
            for key, vector in entries:
                found.append(key)
                yield vector

        return found, np.fromiter(vectors(), np.dtype((np.float32, (dim,))))  # Grows in place.
    rows: dict[str, list[int]] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    matrix = np.empty((len(keys), dim), np.float32)
    for key, vector in entries:
        for row in rows[key]:
            matrix[row] = vector
    return list(keys), matrix


class _Lookup(Mapping[str, FloatArray]):
    def __init__(self, name: str, keys: Collection[str], load: Callable[[str], FloatArray]) -> None:
        self._name, self._keys, self._load = name, keys, load

    def __getitem__(self, key: str) -> FloatArray:
        if key not in self._keys:
            raise _MissingKey(f"{self._name}: no entry for {key}")
        return self._load(key)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def stack_vectors(table: Mapping[str, FloatArray], keys: Sequence[str]) -> FloatArray:
    """Some vectors of a table by key, as the rows of one float32 matrix."""
    matrix = np.empty((len(keys), len(table[keys[0]])), np.float32)
    for row, key in enumerate(keys):
        if len(vector := table[key]) != matrix.shape[1]:
            raise InputError(f"the vector of {key} has dimension {len(vector)}, but {keys[0]} has {matrix.shape[1]}")
        matrix[row] = vector
    return matrix


class _MissingKey(InputError, KeyError):
    """A KeyError too, so that `get` works."""

    __str__ = InputError.__str__


@contextmanager
def open_lookup(rspecifier: str, ndim: int | None = None) -> Iterator[Mapping[str, FloatArray]]:
    """A table by key, whose entries may differ in size. An scp is read on demand, and an archive held in memory."""
    spec = parse_rspecifier(rspecifier)
    if spec.kind == "ark" or spec.permissive:
        arrays = dict(_entries(rspecifier, ndim, None))
        yield _Lookup(rspecifier, arrays, lambda key: arrays[key].copy())
        return
    lines = {key: (where, location) for where, key, location in read_entries(spec.target)}
    with open_locations(rspecifier, lines, ndim) as table:
        yield table


@contextmanager
def open_locations(
    name: str, lines: Mapping[str, tuple[str, str]], ndim: int | None
) -> Iterator[Mapping[str, FloatArray]]:
    """As `open_lookup`, from each key's place in an scp and its value there."""

    def load(key: str) -> FloatArray:
        where, location = lines[key]
        with located(f"{where}: {key} at '{location[:200]}'"):
            return _usable(reader.load(location), ndim)

    with LocationReader() as reader:
        yield _Lookup(name, lines, load)


@contextmanager
def open_writer(
    wspecifier: str, *, origin: Origin | None = None, compress: bool = False
) -> Iterator[Callable[[str, FloatArray], None]]:
    """Yield `write(key, array)`. An archive and its scp appear only if the block ends without an error."""
    binary = parse_wspecifier(wspecifier).binary

    def write(key: str, array: FloatArray) -> None:
        with located(f"{wspecifier}: {key}"):
            payload = encode(array, binary=binary, compress=compress)
        write_entry(key, payload)

    with open_entry_writer(wspecifier, origin=origin) as write_entry:
        yield write
