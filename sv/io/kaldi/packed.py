"""Tables of long vectors in 16 bits a value.

Each entry of the archive is a Kaldi compressed matrix with one row of whole numbers. A matrix beside the archive holds
each dimension's lowest value and its step, so a vector is `lowest + step * row`. The error is half a step at most,
whatever the offset and the scale of a dimension.
"""

import mmap
import struct
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.errors import InputError, examples
from sv.io.kaldi.entries import open_entry_writer
from sv.io.kaldi.objects import BINARY, read_matrix, write_matrix

_HIGHEST_LEVEL = 2**16 - 1
_BLOCK_VALUES = 1 << 17  # Stays in the processor's cache while it is scaled.


def packed_files(table: str) -> tuple[str, str]:
    """The names of the archive and of the matrix of steps."""
    return f"{table}.packed.ark", f"{table}.steps.mat"


def _header(dim: int) -> bytes:
    return BINARY + b"CM2 " + struct.pack("<ffii", 0, _HIGHEST_LEVEL, 1, dim)


def write_packed(table: Path, entries: Callable[[], Iterable[tuple[str, FloatArray]]]) -> None:
    """Write the files of a table. It takes two passes over the `entries`, and holds one vector at a time."""
    lowest, highest = np.array(np.inf, np.float32), np.array(-np.inf, np.float32)
    for _, vector in entries():
        lowest, highest = np.minimum(lowest, vector, dtype=np.float32), np.maximum(highest, vector, dtype=np.float32)
    step, (archive, steps) = (highest - lowest) / np.float32(_HIGHEST_LEVEL), packed_files(str(table))
    write_matrix(steps, np.stack([lowest, step]))
    with open_entry_writer(f"ark:{archive}") as write:
        for key, vector in entries():
            levels = np.rint((vector.astype(np.float64) - lowest) / np.where(step > 0, step, 1))
            write([key], [_header(len(vector)) + levels.clip(0, _HIGHEST_LEVEL).astype("<u2").tobytes()])


def _rows(content: mmap.mmap, dim: int, archive: Path) -> dict[str, IntArray]:
    """A view of each entry's whole numbers."""
    header, rows, start = _header(dim), {}, 0
    while start < len(content):
        blank = content.find(b" ", start)
        data = blank + 1 + len(header)
        if blank <= start or content[blank + 1 : data] != header or (end := data + 2 * dim) > len(content):
            raise InputError(f"{archive}: damaged at byte {start}; expected a key and a packed row of {dim} values")
        rows[content[start:blank].decode()] = np.frombuffer(content, "<u2", dim, data)
        start = end
    return rows


def read_packed(archive: Path, steps: Path, keys: Sequence[str] | None = None) -> tuple[list[str], FloatArray]:
    """The keys of a table, or those given, and their vectors as the rows of one float32 matrix."""
    lowest, step = read_matrix(steps)
    with open(archive, "rb") as stream:
        rows = _rows(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ), len(step), archive)
    keys = list(rows if keys is None else keys)
    if missing := [key for key in keys if key not in rows]:
        raise InputError(f"{archive}: no entry for {len(missing)} of the keys needed: {examples(missing)}")
    matrix, size = np.empty((len(keys), len(step)), np.float32), -(-_BLOCK_VALUES // len(step))
    for start in range(0, len(keys), size):
        block = matrix[start : start + size]
        np.concatenate([rows[key] for key in keys[start : start + size]], out=block.reshape(-1))
        block *= step
        block += lowest
    return keys, matrix
