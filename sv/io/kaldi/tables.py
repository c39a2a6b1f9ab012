"""Kaldi's tables of matrices and vectors, named by rspecifiers and wspecifiers."""

import logging
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, compress, pairwise

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError, examples
from sv.io.kaldi.entries import Run, open_entry_writer, read_archive_runs
from sv.io.kaldi.locations import LocationReader
from sv.io.kaldi.objects import LARGEST, as_floats, check_entries, checked, encode_each, located, shape_as
from sv.io.kaldi.specifiers import Rspecifier, parse_rspecifier, parse_wspecifier
from sv.io.origin import Origin
from sv.io.text import SeenKeys, read_entries, read_entry_blocks

log = logging.getLogger(__name__)

Entries = Iterator[tuple[str, FloatArray]]
_LARGEST_INPUT = 1e15  # The models add up squares in single precision, which overflows at 3e38.
_REPEATS = 7  # After so many vectors like the one before, more are likely. An utterance's noisy copies are fewer.


def _limit(ndim: int | None) -> float:
    """Whoever asks for vectors or matrices will compute with them. An entry that is only copied may be larger."""
    return _LARGEST_INPUT if ndim else LARGEST


def _wanted_lines(scp: str, wanted: Collection[str] | None) -> Iterator[tuple[Sequence[int], list[str], list[str]]]:
    for numbers, keys, locations in read_entry_blocks(scp):
        if wanted is None or all(kept := [key in wanted for key in keys]):
            yield numbers, keys, locations
        else:
            yield list(compress(numbers, kept)), list(compress(keys, kept)), list(compress(locations, kept))


def _scp_runs(spec: Rspecifier, wanted: Collection[str] | None) -> Iterator[Run]:
    previous: tuple[int, ...] = ()
    repeats = 0
    with LocationReader() as reader:
        for numbers, keys, locations in _wanted_lines(spec.target, wanted):
            row = 0
            while row < len(keys):
                number, key, location = numbers[row], keys[row], locations[row]
                row += 1
                try:
                    with located(f"{spec.target}:{number}: {key} at '{location[:200]}'"):
                        array = reader.load(location)
                except InputError as error:
                    if not spec.permissive:
                        raise
                    log.warning("Skipping %s", error)
                    continue
                yield [key], array[None]
                previous, repeats = array.shape, repeats + 1 if array.shape == previous else 0
                if repeats >= _REPEATS and array.ndim == 1:
                    for vectors in reader.load_alike(locations[row:], array):
                        yield keys[row : row + len(vectors)], vectors
                        row += len(vectors)
                    if row < len(keys):
                        repeats = 0


def _archive_runs(rspecifier: str, spec: Rspecifier) -> Iterator[Run]:
    seen = SeenKeys()
    for keys, arrays in read_archive_runs(spec):
        if (twice := seen.first_repeat(keys)) is not None:
            raise InputError(f"{rspecifier}: duplicate key {keys[twice]}")
        yield keys, arrays


def _runs(rspecifier: str, ndim: int | None, needed: Collection[str] | None) -> Iterator[Run]:
    spec = parse_rspecifier(rspecifier)
    wanted = needed if needed is None or isinstance(needed, dict) else set(needed)
    found: list[str] = []
    promised_order, previous = spec.sorted, ""
    for keys, arrays in _scp_runs(spec, wanted) if spec.kind == "scp" else _archive_runs(rspecifier, spec):
        if promised_order and (pair := next(((a, b) for a, b in pairwise([previous, *keys]) if b < a), None)):
            promised_order = False
            log.warning("%s: 's' promises keys in byte order, but %s comes before %s", rspecifier, *pair)
        previous = keys[-1]
        if wanted is not None:
            if spec.kind == "ark" and not all(kept := [key in wanted for key in keys]):
                keys, arrays = list(compress(keys, kept)), arrays[kept]
            found += keys
        if keys:
            check_entries(rspecifier, keys, arrays, _limit(ndim))
            if ndim not in (None, arrays.ndim - 1):
                with located(f"{rspecifier}: {keys[0]}"):
                    arrays = arrays.reshape(len(keys), *shape_as(arrays[0], ndim))
            yield keys, arrays
    if wanted is not None and len(found) < len(wanted):
        missing = sorted(set(wanted).difference(found))
        raise InputError(f"{rspecifier}: no entry for {len(missing)} of the keys needed: {examples(missing)}")


def read_runs(
    rspecifier: str, *, ndim: int | None = None, dim: int | None = None, keys: Collection[str] | None = None
) -> Iterator[Run]:
    """Yield a table in its own order, in runs of entries of one shape. Values are finite and keys unique.

    Args:
        ndim: Demand vectors (1) or matrices (2), all with the same last dimension. A matrix may have no rows.
        dim: Demand this last dimension.
        keys: Yield only these, and fail at the end if any is missing.
    """
    reason = f"{dim} is needed"
    for found, arrays in _runs(rspecifier, ndim, keys):
        if arrays.shape[1:] == (0, 0):
            arrays = arrays.reshape(len(found), 0, dim or 0)
        elif dim is None and ndim:
            dim, reason = arrays.shape[-1], f"{found[0]} has {arrays.shape[-1]}"
        elif dim not in (None, arrays.shape[-1]):
            raise InputError(f"{rspecifier}: {found[0]} has dimension {arrays.shape[-1]}, but {reason}")
        yield found, arrays


def _entries(runs: Iterator[Run]) -> Entries:
    for keys, arrays in runs:
        yield from zip(keys, arrays, strict=True)


def read_arrays(
    rspecifier: str, *, ndim: int | None = None, dim: int | None = None, keys: Collection[str] | None = None
) -> Entries:
    """As `read_runs`, a key and its array at a time."""
    return _entries(read_runs(rspecifier, ndim=ndim, dim=dim, keys=keys))


def table_keys(rspecifier: str) -> list[str] | None:
    """The keys of a table, if they can be known without reading its entries or using up a pipe."""
    spec = parse_rspecifier(rspecifier)
    if spec.kind == "scp" and not spec.permissive and os.path.isfile(spec.target):
        return [key for _, keys, _ in read_entry_blocks(spec.target) for key in keys]
    return None


def read_vector_runs(
    rspecifier: str, keys: Collection[str] | None = None, dim: int | None = None
) -> tuple[int, Iterator[Run]]:
    """The dimension of a table of vectors, which may not be empty, and its `read_runs`."""
    runs = read_runs(rspecifier, ndim=1, dim=dim, keys=keys)
    first = next(runs, None)
    if first is None or not first[1].size:
        raise InputError(f"{rspecifier}: found no vectors")
    return first[1].shape[1], chain([first], runs)


def joined_runs(runs: Iterator[Run], rows: int) -> Iterator[Run]:
    """Runs of one shape as float32, joined until each but the last has at least so many rows."""
    keys, parts = [], []
    for names, arrays in runs:
        keys += names
        parts.append(arrays)
        if len(keys) >= rows:
            yield keys, np.concatenate(parts, dtype=np.float32)
            keys, parts = [], []
    if keys:
        yield keys, np.concatenate(parts, dtype=np.float32)


def read_vectors(
    rspecifier: str, keys: Sequence[str] | None = None, dim: int | None = None
) -> tuple[list[str], FloatArray]:
    """The keys of a table, or those given, and their vectors as the rows of one float32 matrix."""
    if keys is None:
        dim, runs = read_vector_runs(rspecifier, dim=dim)
        found, values = [], bytearray()  # It grows in place.
        for names, vectors in runs:
            found += names
            values += vectors.astype(np.float32, copy=False).tobytes()
        return found, np.ndarray((len(found), dim), np.float32, values)
    rows = dict(zip(keys, range(len(keys)), strict=True))
    dim, runs = read_vector_runs(rspecifier, rows, dim)
    matrix = np.empty((len(keys), dim), np.float32)
    for names, vectors in runs:
        matrix[[rows[key] for key in names]] = vectors
    for row, key in enumerate(keys) if len(rows) < len(keys) else ():  # A key that is repeated has only its last row.
        matrix[row] = matrix[rows[key]]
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
        arrays = dict(_entries(_runs(rspecifier, ndim, None)))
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
            return checked(reader.load(location), ndim, _limit(ndim))

    with LocationReader() as reader:
        yield _Lookup(name, lines, load)


@contextmanager
def open_run_writer(
    wspecifier: str, *, origin: Origin | None = None, compress: bool = False
) -> Iterator[Callable[[Sequence[str], FloatArray], None]]:
    """Yield `write(keys, stacked arrays)`. An archive and its scp appear only if the block ends without an error."""
    binary = parse_wspecifier(wspecifier).binary

    def write(keys: Sequence[str], arrays: FloatArray) -> None:
        arrays = as_floats(arrays)
        check_entries(wspecifier, keys, arrays)
        write_entries(keys, encode_each(arrays, binary, compress))

    with open_entry_writer(wspecifier, origin=origin) as write_entries:
        yield write


@contextmanager
def open_writer(
    wspecifier: str, *, origin: Origin | None = None, compress: bool = False
) -> Iterator[Callable[[str, FloatArray], None]]:
    """As `open_run_writer`, with `write(key, array)`."""
    with open_run_writer(wspecifier, origin=origin, compress=compress) as write:
        yield lambda key, array: write([key], np.asarray(array)[None])
