"""Reading the entries of an archive and writing those of a table, whatever they hold."""

import codecs
import io
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import IO, TypeVar, cast

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.kaldi.objects import BINARY, NPY, RUN_BYTES, header_of, located, read_object, rows_at
from sv.io.kaldi.specifiers import Rspecifier, Wspecifier, parse_wspecifier
from sv.io.origin import Origin, record_origin
from sv.io.streams import absolute_name, is_output_file, open_input, open_output
from sv.io.text import SeenKeys, read_table

log = logging.getLogger(__name__)

T = TypeVar("T")
Run = tuple[list[str], FloatArray]  # The keys of some entries of one shape, and their arrays stacked.
EntryWriter = Callable[[Sequence[str], Sequence[bytes]], None]

MAX_KEY_BYTES = 4096
_KEY = re.compile(r"[^\s\x00-\x1f\x7f\ud800-\udfff]+")
# A failed writer ends a pipe with this key and no object, so that the next program, ours or Kaldi's, fails too.
_INCOMPLETE = b"INCOMPLETE-ARCHIVE"
_PLAIN_KEY = rb"(?![<\[]|%s)[!-~]{1,%d}" % (_INCOMPLETE, MAX_KEY_BYTES)  # `read_key` is sure to take such a key.


def read_key(stream: IO[bytes], name: str) -> str | None:
    """Read the next key of an archive and the blank after it. None at the end."""
    raw = b""
    while (byte := stream.read(1)) and len(raw) <= MAX_KEY_BYTES:
        if not byte.isspace():
            raw = (raw + byte).removeprefix(codecs.BOM_UTF8)
        elif raw:
            break
    if not raw:
        return None
    key = raw.decode(errors="surrogateescape")
    if raw == _INCOMPLETE:
        fault = "the archive is incomplete, because the program that wrote it failed"
    elif raw.startswith((BINARY, NPY, b"<DiagGMM>")) or raw == b"[":
        fault = "found an object with no key: this is not an archive; to read it as a table, list it in an scp file"
    elif raw.startswith(b"\x1f\x8b"):
        fault = "this is gzip data; read it with 'ark:gunzip -c FILE |'"
    elif len(raw) > MAX_KEY_BYTES or not _KEY.fullmatch(key):
        fault = f"damaged, or not a Kaldi archive: expected a key in UTF-8, found {repr(raw[:40])[1:]}"
    elif byte not in (b" ", b"\t"):
        fault = f"truncated, or not a Kaldi archive: nothing follows the key {key}"
    else:
        return key
    raise InputError(f"{name}: {fault}")


@contextmanager
def _open_archive(spec: Rspecifier) -> Iterator[io.BufferedReader]:
    try:
        with open_input(spec.target) as opened:
            stream = io.BufferedReader(cast(io.BufferedReader, opened).raw, RUN_BYTES)
            try:
                yield stream
            finally:
                stream.detach()
    except InputError as error:
        if not spec.permissive:
            raise
        log.warning("Reading stops early: %s", error)


def _read_entries(stream: IO[bytes], spec: Rspecifier, read_entry: Callable[[IO[bytes]], T]) -> Iterator[tuple[str, T]]:
    name = f"ark:{spec.target}"
    while (key := read_key(stream, name)) is not None:
        with located(f"{name}: {key}"):
            entry = read_entry(stream)
        yield key, entry


def read_archive(spec: Rspecifier, read_entry: Callable[[IO[bytes]], T]) -> Iterator[tuple[str, T]]:
    """Yield each key with what `read_entry` takes from the stream after it."""
    with _open_archive(spec) as stream:
        yield from _read_entries(stream, spec, read_entry)


def _read_alike(stream: io.BufferedReader, vector: FloatArray) -> Run:
    """Take the next entries that have arrived, as far as they are whole binary vectors of this type and size."""
    header, size = header_of(vector), vector.nbytes
    pattern, data = rb"(?s)(%s) %s.{%d}|.+" % (_PLAIN_KEY, re.escape(header), size), stream.peek()
    keys = list(map(bytes.decode, filter(None, re.findall(pattern, data))))
    ends = np.cumsum(np.fromiter(map(len, keys), int) + 1 + len(header) + size)
    stream.read(ends.max(initial=0))
    return keys, rows_at(data, ends - size, size).view(vector.dtype)


def read_archive_runs(spec: Rspecifier) -> Iterator[Run]:
    """The matrices and vectors of an archive. After two vectors of one size, those like them come many at a time."""
    previous: tuple[int, ...] = ()
    with _open_archive(spec) as stream:
        for key, array in _read_entries(stream, spec, read_object):
            yield [key], array[None]
            if array.shape == previous and array.ndim == 1 and (run := _read_alike(stream, array))[0]:
                yield run
            previous = array.shape


@contextmanager
def _write_destinations(scp: str, permissive: bool, origin: Origin | None) -> Iterator[EntryWriter]:
    destinations = read_table(scp)

    def write(keys: Sequence[str], payloads: Sequence[bytes]) -> None:
        for key, payload in zip(keys, payloads, strict=True):
            if key in destinations:
                with open_output(destinations[key]) as stream:
                    stream.write(payload)
                    record_origin(destinations[key], stream, origin)
            elif not permissive:
                raise InputError(f"{scp}: no destination for {key}; scp,p: would leave it out")

    yield write


@contextmanager
def _write_archive(ark: str, spec: Wspecifier, origin: Origin | None) -> Iterator[EntryWriter]:
    path = "" if spec.scp is None else absolute_name(ark)
    lines = bytearray()
    size = 0

    def write(keys: Sequence[str], payloads: Sequence[bytes]) -> None:
        nonlocal size
        parts = [b""] * (2 * len(keys))
        parts[::2], parts[1::2] = [f"{key} ".encode() for key in keys], payloads
        if path:
            offsets = list(accumulate(map(len, parts), initial=size))[1::2]
            lines.extend("".join([f"{key} {path}:{at}\n" for key, at in zip(keys, offsets, strict=True)]).encode())
        size += archive.write(b"".join(parts))
        if spec.flush:
            archive.flush()

    with ExitStack() as stack:
        index = None if spec.scp is None else stack.enter_context(open_output(spec.scp))
        with open_output(ark) as archive:
            try:
                yield write
            except BaseException as error:
                if isinstance(error, Exception) and not archive.isatty():
                    with suppress(OSError):
                        archive.write(_INCOMPLETE + b"\n")
                        archive.flush()
                raise
            # Whatever can fill the disk happens before any file gets its name.
            archive.flush()
            if index and index.seekable():
                index.write(lines)
                index.flush()
            record_origin(ark, archive, origin)
            if spec.scp and is_output_file(spec.scp):
                Path(spec.scp).resolve().unlink(missing_ok=True)  # Old offsets must never meet the new archive.
        if index and not index.seekable():
            index.write(lines)  # Only now can a program at the end of a pipe open the archive.


@contextmanager
def open_entry_writer(wspecifier: str, *, origin: Origin | None = None) -> Iterator[EntryWriter]:
    """Yield `write(keys, payloads)`. An archive and its scp appear only if the block ends without an error."""
    spec = parse_wspecifier(wspecifier)
    seen = SeenKeys()

    def write(keys: Sequence[str], payloads: Sequence[bytes]) -> None:
        joined = "".join(keys)
        are_plain = all(keys) and joined.isprintable() and " " not in joined and 4 * max(map(len, keys)) < MAX_KEY_BYTES
        for key in () if are_plain else keys:
            if not _KEY.fullmatch(key) or len(key.encode()) > MAX_KEY_BYTES:
                raise InputError(f"{wspecifier}: {key[:80]!r} cannot be a key, which is one word of printable text")
        if (twice := seen.first_repeat(keys)) is not None:
            raise InputError(f"{wspecifier}: duplicate key {keys[twice]}")
        store(keys, payloads)

    with (
        _write_destinations(str(spec.scp), spec.permissive, origin)
        if spec.ark is None
        else _write_archive(spec.ark, spec, origin)
    ) as store:
        yield write
