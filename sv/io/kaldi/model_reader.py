"""Kaldi's model files: a run of tokens such as `<Plda>`, numbers and arrays, all binary or all text."""

import codecs
import math
import struct
from typing import IO

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.kaldi.objects import BINARY, checked, encode, read_binary, read_exactly
from sv.io.kaldi.text_objects import read_text

_PACKED_TYPES = {b"FP": 4, b"DP": 8}  # The bytes of a value.


class ModelReader:
    """Reads the parts of one model in order. `kind` says in messages what the file should be."""

    def __init__(self, stream: IO[bytes], kind: str) -> None:
        self._stream, self._kind = stream, kind
        first = self.token()
        self._is_binary, self.first = first.startswith(BINARY), first.removeprefix(BINARY)

    def fault(self, expected: str, found: bytes) -> InputError:
        shown = repr(found)[1:] if found else "nothing"
        return InputError(f"damaged, or not {self._kind}: expected {expected}, found {shown}")

    def token(self) -> bytes:
        token = b""
        while len(token) < 40 and (byte := self._stream.read(1)) and not (token and byte.isspace()):
            token = (token + byte).strip().removeprefix(codecs.BOM_UTF8)
        return token

    def check(self, token: bytes, *allowed: bytes) -> None:
        if token not in allowed:
            raise self.fault(allowed[0].decode(), token)

    def expect(self, token: bytes) -> None:
        self.check(self.token(), token)

    def number(self, formats: str = "fd") -> float:
        """In binary, a number follows its size. `formats` are those that it may have, as `struct` names them."""
        if self._is_binary:
            found = bytes(read_exactly(self._stream, 1))
            code = {struct.calcsize(code): code for code in formats}.get(found[0])
            values = list(struct.unpack(f"<{code}", read_exactly(self._stream, found[0]))) if code else []
        else:
            found = self.token()
            values = read_numbers(found)
        if len(values) != 1 or not math.isfinite(values[0]):
            raise self.fault("a number", found)
        return float(values[0])

    def count(self) -> int:
        if (value := self.number("i")) < 1 or value % 1:
            raise self.fault("a count", f"{value:g}".encode())
        return int(value)

    def unchecked_array(self) -> FloatArray:
        return (read_binary if self._is_binary else read_text)(self._stream)

    def array(self, ndim: int, label: bytes = b"") -> FloatArray:
        """A vector (1) or a matrix (2), which may follow a label."""
        if label:
            self.expect(label)
        return checked(self.unchecked_array(), ndim).astype(np.float64)

    def symmetric(self, dim: int) -> FloatArray:
        """A matrix that is stored as the rows of its lower triangle."""
        size, token = dim * (dim + 1) // 2, self.token()
        if self._is_binary:
            self.check(token, *_PACKED_TYPES)
            width, fits = _PACKED_TYPES[token], self.count() == dim
            values = np.frombuffer(read_exactly(self._stream, size * width if fits else 0), f"<f{width}")
        else:
            self.check(token, b"[")
            rows = b"".join(self._stream.readline(64 * dim) for _ in range(dim))
            values = np.array(read_numbers(rows.rstrip().removesuffix(b"]")))
        if len(values) != size:
            raise self.fault(f"a triangle of {dim} rows", b"another size")
        matrix = np.empty((dim, dim))
        matrix[np.tril_indices(dim)] = matrix.T[np.tril_indices(dim)] = checked(values, 1)
        return matrix


def read_numbers(text: bytes) -> list[float]:
    """None, if any word is no number."""
    try:
        return [float(word) for word in text.split()]
    except ValueError:
        return []


def doubles(array: FloatArray) -> bytes:
    """A matrix or vector as a binary model holds it."""
    return encode(array.astype(np.float64)).removeprefix(BINARY)
