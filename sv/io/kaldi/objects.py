"""Kaldi's matrices and vectors. The only module that imports kaldiio.

kaldiio would unpickle an entry that asks for it, and trusts every length. So it is handed nothing but a compressed
matrix whose header has been checked, and whose data has been read in full.
"""

import io
import math
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from sv.arrays import FloatArray, IntArray
from sv.errors import InputError
from sv.io.kaldi.specifiers import NPZ_ADVICE
from sv.io.kaldi.text_objects import format_text, read_text
from sv.io.origin import Origin, record_origin
from sv.io.streams import Name, open_input, open_output, split_offset

BINARY = b"\0B"
NPY = b"\x93NUMPY"
_ZIP = b"PK\3\4"
MAX_VALUES = 1 << 30
RUN_BYTES = 1 << 18  # Vectors are read so many at a time, which stay in the processor's cache.
_PIECE_BYTES = 1 << 20
LARGEST = float(np.finfo(np.float32).max)
_LARGEST_COMPRESSED = 1e33  # Beyond this, decoding overflows.
# The header after each type: a size byte before each dimension, or a minimum and a range before both.
_HEADERS = {b"FV ": "<xi", b"DV ": "<xi", b"FM ": "<xixi", b"DM ": "<xixi"}
_HEADERS |= dict.fromkeys([b"CM ", b"CM2 ", b"CM3 "], "<8xii")
_DIMENSION = struct.Struct("<bi")


class located:
    """Start the message of any fault in the block with the place where it was found.

    Each entry of a table passes through several, and a class is entered three times as fast as a generator.
    """

    def __init__(self, where: object) -> None:
        self._where = where

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, InputError):
            error.args = (f"{self._where}: {error}",)


def read_exactly(stream: IO[bytes], size: int) -> bytearray:
    """Read piece by piece, so that memory is taken only for data that exists."""
    data = bytearray(stream.read(size) if 0 < size <= _PIECE_BYTES else b"")
    while len(data) < size:
        if not (piece := stream.read(min(size - len(data), _PIECE_BYTES))):
            raise InputError(f"truncated: {size} more bytes were expected, but the data ends after {len(data)}")
        data += piece
    return data


@lru_cache(1)  # All the vectors of a table have one header.
def _layout(kind: bytes, header: bytes) -> tuple[tuple[int, ...], np.dtype[Any], int]:
    """An object's shape and, unless it is compressed, the type of its values and their size in bytes."""
    shape, dtype = struct.unpack(_HEADERS[kind], header), np.dtype("<f4" if kind.startswith(b"F") else "<f8")
    if min(shape) < 0 or (not kind.startswith(b"C") and set(header[::5]) != {4}):
        raise InputError("the header of the matrix or vector is damaged")
    if max(math.prod(shape), *shape) > MAX_VALUES:
        raise InputError(f"the header claims {' x '.join(map(str, shape))} values; the limit is {MAX_VALUES}")
    return shape, dtype, math.prod(shape) * dtype.itemsize


def read_binary(stream: IO[bytes]) -> FloatArray:
    """Read one binary object, from its type onwards."""
    kind = bytes(read_exactly(stream, 3))
    if kind in (b"CM2", b"CM3"):
        kind += read_exactly(stream, 1)
    if kind not in _HEADERS:
        found = "integers or a single number" if kind[0] in (4, 8) else repr(kind)[1:]
        raise InputError(f"expected a Kaldi matrix or vector of floats, found {found}")
    header = bytes(read_exactly(stream, struct.calcsize(_HEADERS[kind])))
    shape, dtype, size = _layout(kind, header)
    compressed = kind[:1] == b"C"
    if 0 in shape:
        if compressed and not (shape == (0, 0) and stream.read(4) == bytes(4)):  # Kaldi pads an empty one.
            raise InputError("the header of the compressed matrix is damaged")
        return np.zeros((0,) * len(shape), np.float32)
    if not compressed:
        return np.ndarray(shape, dtype, read_exactly(stream, size))
    from kaldiio import matio

    rows, columns = shape
    data = read_exactly(stream, columns * {b"CM ": 8 + rows, b"CM2 ": 2 * rows, b"CM3 ": rows}[kind])
    with np.errstate(all="ignore"):  # A damaged range gives values that are not finite, which callers refuse.
        return np.ascontiguousarray(matio.read_matrix_or_vector(io.BytesIO(BINARY + kind + header + data)))


def _read_numpy(stream: io.BytesIO) -> FloatArray:
    """Read what `numpy.save` wrote, without any leading axis of a batch of one."""
    if stream.getvalue().startswith(_ZIP):
        raise InputError(NPZ_ADVICE)
    try:
        array = np.lib.format.read_array(stream, allow_pickle=False)
    except (ValueError, EOFError, TypeError, SyntaxError, TokenError, MemoryError) as error:
        raise InputError(f"damaged, or not a .npy file of plain numbers ({error})") from None
    while array.ndim > 2 and len(array) == 1:
        array = array[0]
    if array.dtype.kind not in "fiub" or array.ndim not in (1, 2):
        raise InputError(f"expected a matrix or vector of real numbers, found {array.dtype} of shape {array.shape}")
    return np.ascontiguousarray(array, np.float64 if array.itemsize > 4 else np.float32)


def read_object(stream: IO[bytes], start: bytes = b"", *, in_archive: bool = True) -> FloatArray:
    """Read a matrix or vector in binary, compressed or text form. `start` is its first byte, if that was taken."""
    first = start or stream.read(1)
    if first != BINARY[:1]:
        return read_text(stream, first, in_archive=in_archive)
    if read_exactly(stream, 1) != BINARY[1:]:
        raise InputError("expected a Kaldi matrix or vector, found other binary data")
    return read_binary(stream)


def read_array(name: Name) -> FloatArray:
    """Read what a file or command gives, which is one matrix or vector in Kaldi's form or NumPy's, and no more."""
    with open_input(name, capture_stderr=True) as stream:
        if split_offset(name)[1] is not None:
            return read_object(stream)
        if (first := stream.read(1)) in (NPY[:1], _ZIP[:1]):
            stream = io.BytesIO(first + stream.read())  # A pipe cannot give its first byte back.
            array = _read_numpy(stream)
        else:
            array = read_object(stream, first, in_archive=False)
        if rest := stream.read().strip():
            raise InputError(f"{len(rest)} more bytes follow the first matrix or vector; keep one in each file")
    return array


def view_objects(content: bytes) -> list[FloatArray]:
    """The uncompressed binary objects that lie end to end in some bytes, as read-only views of them."""
    arrays, start = list[FloatArray](), 0
    while start < len(content):
        try:
            kind = content[start : start + 5].removeprefix(BINARY)
            shape = struct.unpack_from(_HEADERS[kind], content, start + 5)
            start += 5 + struct.calcsize(_HEADERS[kind])
            arrays.append(np.ndarray(shape, {b"F": "<f4", b"D": "<f8"}[kind[:1]], content, start))
        except (KeyError, TypeError, ValueError, struct.error):
            raise InputError("expected a whole Kaldi matrix or vector of floats") from None
        start += arrays[-1].nbytes
    return arrays


def rows_at(data: bytes, starts: IntArray, size: int) -> NDArray[np.uint8]:
    """A copy of the `size` bytes from each of some places, as rows."""
    return np.ndarray((max(0, len(data) - size + 1), size), np.uint8, data, strides=(1, 1))[starts]


def _check_values(array: FloatArray, limit: float = LARGEST) -> None:
    is_plainly_within = np.vdot(array, array) <= limit  # One quick pass settles it for all usual values.
    if not is_plainly_within and not -limit <= array.min() <= array.max() <= limit:
        position = np.argwhere(~(np.abs(array) <= limit))[0]
        value = array[tuple(position)]
        raise InputError(f"the value at {position.tolist()} is {value:g}, not a finite float within {limit:.0e} of 0")


def check_entries(name: str, keys: Sequence[str], arrays: FloatArray, limit: float = LARGEST) -> None:
    """Check the values of several entries of a table at once, and name the first that is not within the limit."""
    try:
        _check_values(arrays, limit)
    except InputError:
        for key, array in zip(keys, arrays, strict=True):
            with located(f"{name}: {key}"):
                _check_values(array, limit)


def shape_as(array: FloatArray, ndim: int | None) -> tuple[int, ...]:
    """The shape of an array as the vector (1) or matrix (2) that `ndim` asks for."""
    if ndim in (None, array.ndim):
        return array.shape
    if ndim and not array.size:  # As text, an empty matrix and an empty vector look alike.
        return (0,) * ndim
    if ndim == 1 and 1 in array.shape:  # Other toolkits save a vector as one row, or as one column.
        return (array.size,)
    needed, found = ("vector", "matrix") if ndim == 1 else ("matrix", "vector")
    raise InputError(f"expected a {needed}, found a {found} of {' x '.join(map(str, array.shape))} values")


def checked(array: FloatArray, ndim: int | None, limit: float = LARGEST) -> FloatArray:
    """The array, if its values are within the limit and it is the vector (1) or matrix (2) that `ndim` asks for."""
    _check_values(array, limit)
    return array.reshape(shape_as(array, ndim))


def as_floats(array: FloatArray) -> FloatArray:
    """Doubles stay doubles, and all else becomes floats."""
    array = np.asarray(array)
    return array if array.dtype == np.float64 else array.astype(np.float32, copy=False)


def header_of(array: FloatArray) -> bytes:
    """What comes before the values of a binary matrix or vector that is not compressed."""
    kind = (b"D" if array.dtype == np.float64 else b"F") + (b"V " if array.ndim == 1 else b"M ")
    shape = array.shape if array.size else (0,) * array.ndim  # Kaldi refuses columns without rows.
    return BINARY + kind + b"".join(map(_DIMENSION.pack, (4, 4), shape))


def _compressed(matrix: FloatArray) -> bytes:
    from kaldiio import compression_header, matio

    if np.abs(matrix).max() >= _LARGEST_COMPRESSED:
        return header_of(matrix) + matrix.tobytes()
    # In floats, kaldiio's quantiles of a narrow column far from zero coincide, and it divides by zero.
    doubles = matrix.astype(np.float32).astype(np.float64, order="F")  # It works a column at a time.
    buffer = io.BytesIO()
    matio.write_array(buffer, doubles, compression_method=compression_header.kAutomaticMethod)
    return buffer.getvalue()


def encode_each(arrays: FloatArray, binary: bool, compress: bool) -> list[bytes]:
    """The bytes of each of some stacked matrices or vectors, which have been checked. Only matrices compress."""
    if arrays.ndim not in (2, 3):
        raise ValueError(f"Kaldi has no object with {arrays.ndim - 1} dimensions")
    if not binary:
        return [format_text(array) for array in arrays]
    if compress and arrays.ndim == 3 and arrays.size:
        return [_compressed(matrix) for matrix in arrays]
    header = header_of(arrays[0])
    if len(arrays) == 1:
        return [header + arrays.ravel().view(np.uint8).data]
    objects = np.empty((len(arrays), len(header) + arrays[0].nbytes), np.uint8)
    objects[:, : len(header)] = memoryview(header)
    objects[:, len(header) :].view(arrays.dtype)[:] = arrays.reshape(len(arrays), -1)
    return list(objects.view(f"V{objects.shape[1]}").ravel().tolist())


def encode(array: FloatArray, *, binary: bool = True, compress: bool = False) -> bytes:
    """The bytes of a matrix or vector."""
    return encode_each(checked(as_floats(array), None)[None], binary, compress)[0]


def read_matrix(name: Name, ndim: int = 2) -> FloatArray:
    """Read a file that holds one matrix, or one vector if `ndim` is 1, and no key."""
    with located(name):
        return checked(read_array(name), ndim)


@contextmanager
def open_object_output(name: Name, origin: Origin | None) -> Iterator[IO[bytes]]:
    """Open the file of one matrix or model. It appears when it is complete, and its origin with it."""
    with open_output(name) as stream:
        with located(name):
            yield stream
        record_origin(name, stream, origin)


def write_matrix(name: Name, matrix: FloatArray, *, binary: bool = True, origin: Origin | None = None) -> None:
    with open_object_output(name, origin) as stream:
        stream.write(encode(matrix, binary=binary))
