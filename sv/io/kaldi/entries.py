"""Reading the entries of an archive and writing those of a table, whatever they hold."""

import codecs
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

from sv.errors import InputError
from sv.io.kaldi.objects import BINARY, NPY, located
from sv.io.kaldi.specifiers import Rspecifier, Wspecifier, parse_wspecifier
from sv.io.origin import Origin, record_origin
from sv.io.streams import absolute_name, is_output_file, open_input, open_output
from sv.io.text import read_table

log = logging.getLogger(__name__)

T = TypeVar("T")
EntryWriter = Callable[[str, bytes], None]

MAX_KEY_BYTES = 4096
_KEY = re.compile(r"[^\s\x00-\x1f\x7f\ud800-\udfff]+")
# A failed writer ends a pipe with this key and no object, so that the next program, ours or Kaldi's, fails too.
_INCOMPLETE = b"INCOMPLETE-ARCHIVE"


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


def read_archive(spec: Rspecifier, read_entry: Callable[[IO[bytes]], T]) -> Iterator[tuple[str, T]]:
    """Yield each key with what `read_entry` takes from the stream after it."""
    name = f"ark:{spec.target}"
    try:
        with open_input(spec.target) as stream:
            while (key := read_key(stream, name)) is not None:
                with located(f"{name}: {key}"):
                    entry = read_entry(stream)
                yield key, entry
    except InputError as error:
        if not spec.permissive:
            raise
        log.warning("Reading stops early: %s", error)


@contextmanager
def _write_destinations(scp: str, permissive: bool, origin: Origin | None) -> Iterator[EntryWriter]:
    destinations = read_table(scp)

    def write(key: str, payload: bytes) -> None:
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

    def write(key: str, payload: bytes) -> None:
        nonlocal size
        size += archive.write(f"{key} ".encode())
        if path:
            lines.extend(f"{key} {path}:{size}\n".encode())
        size += archive.write(payload)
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
    """Yield `write(key, payload)`. An archive and its scp appear only if the block ends without an error."""
    spec = parse_wspecifier(wspecifier)
    seen = set()

    def write(key: str, payload: bytes) -> None:
        if not _KEY.fullmatch(key) or len(key.encode()) > MAX_KEY_BYTES:
            raise InputError(f"{wspecifier}: {key[:80]!r} cannot be a key, which is one word of printable text")
        if key in seen:
            raise InputError(f"{wspecifier}: duplicate key {key}")
        seen.add(key)
        store(key, payload)

    with (
        _write_destinations(str(spec.scp), spec.permissive, origin)
        if spec.ark is None
        else _write_archive(spec.ark, spec, origin)
    ) as store:
        yield write
