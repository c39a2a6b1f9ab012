"""Kaldi's text form of vectors, `[ 1 2 ]`, and of matrices, which have a line for each row."""

import codecs
import re
from typing import IO

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError

MAX_TEXT_BYTES = 1 << 30
_TEN_DIGITS = re.compile(rb"[ +-]0*[1-9][0-9]{9}")  # More than any float32 needs.
_KEYED = re.compile(rb"([^\s\0]+)[ \t]+(?:\0B|\[)")


def _parse_numbers(text: bytes) -> FloatArray:
    """Floats, or doubles if any number is written more finely than a float can hold."""
    words = text.split()
    try:
        values = np.array([b"?"] if b"_" in text else words, dtype=np.float64)  # Python would read 1_0 as ten.
    except ValueError:
        bad = next((word for word in words if word.strip(b"0123456789+-.eE")), text.strip())
        raise InputError(f"expected a number, found {repr(bad[:40])[1:]}") from None
    if _TEN_DIGITS.search(b" ".join([b"", *words]).replace(b".", b"")):
        return values
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def _parse_rows(body: bytes) -> FloatArray:
    """A matrix with a row for each line that is not blank."""
    values = _parse_numbers(body)
    widths = [width for row in body.splitlines() if (width := len(row.split()))]
    if len(set(widths)) > 1:
        raise InputError(f"the rows of the matrix have from {min(widths)} to {max(widths)} values")
    return values.reshape(len(widths), max(widths, default=0))


def _check_bare_numbers(line: bytes) -> None:
    if keyed := _KEYED.match(line):
        raise InputError(
            f"found the key '{keyed[1][:80].decode(errors='replace')}' where a matrix or vector should start: "
            "this is an archive, so read it with ark:, or point into it with file:offset"
        )
    if not line.strip() or line.translate(None, b"0123456789+-.eE \t\r\n"):
        raise InputError(
            f"expected a Kaldi matrix or vector, found {repr(line.strip()[:40])[1:]} "
            "(a list of keys and file names is read with scp:)"
        )


def read_text(stream: IO[bytes], start: bytes = b"", *, in_archive: bool = True) -> FloatArray:
    """Read one object, through the end of its last line.

    Kaldi writes counts without brackets, and so does `numpy.savetxt`. In an archive such numbers end with their line,
    and elsewhere with the file.

    Args:
        start: What was already taken from the stream.
    """
    text = bytearray(start)

    def read_line() -> bytes:
        line = stream.readline(MAX_TEXT_BYTES + 1 - len(text))
        text.extend(line)
        if len(text) > MAX_TEXT_BYTES:
            raise InputError(f"a matrix or vector in text form is limited to {MAX_TEXT_BYTES >> 20} MiB")
        if not line:
            raise InputError("truncated: the data ends before the matrix or vector does")
        return line

    line = (start if start == b"\n" else start + read_line()).removeprefix(codecs.BOM_UTF8)
    while line.isspace():
        line = read_line()
        if in_archive and line.strip()[:1] not in b"[":
            raise InputError("expected a matrix or vector, found an empty line")
    if not line.lstrip().startswith(b"["):
        _check_bare_numbers(line)
        if not in_archive:
            rows = _parse_rows(line + stream.read())
            return rows.ravel() if 1 in rows.shape else rows
        if not line.endswith(b"\n"):
            raise InputError("truncated: the last line has no line ending")
        return _parse_numbers(line)
    while b"]" not in line:
        line = read_line()
    body, _, rest = bytes(text).partition(b"[")[2].replace(b";", b"\n").partition(b"]")
    if rest.strip():
        raise InputError(f"expected the end of the line after ']', found {repr(rest.strip()[:40])[1:]}")
    return _parse_rows(body) if b"\n" in body else _parse_numbers(body)


def format_text(array: FloatArray) -> bytes:
    """Kaldi's layout, with the fewest digits that give each value back exactly."""
    if not array.size:
        return b" [ ]\n"
    import pyarrow as pa
    import pyarrow.compute as pc

    starts = np.arange(0, array.size + 1, array.shape[-1], dtype=np.int32)
    rows = pc.binary_join(pa.ListArray.from_arrays(starts, pa.array(array.ravel()).cast("string")), " ").to_pylist()
    before = " " if array.ndim == 1 else "\n  "
    return f" [{before}{f' {before}'.join(rows)} ]\n".encode()
