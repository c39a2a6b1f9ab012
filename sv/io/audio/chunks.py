"""Where the samples of WAV and its relatives really end.

A recorder that is interrupted leaves a stale size in the header, and the decoding libraries believe it.
"""

import re
import struct
from collections.abc import Iterator
from typing import IO, NamedTuple

from sv.errors import UnusableError
from sv.io.audio import signatures
from sv.io.audio.excerpts import excerpt, find, is_filler, length_of, matches, read_at
from sv.io.audio.ffmpeg import check_unread
from sv.io.audio.lengths import NOTICEABLE_SECONDS, check_whole
from sv.io.audio.tags import before_tags

_MAX_CHUNKS = 1000
_METADATA = (b"LIST", b"id3 ", b"ID3 ", b"JUNK", b"cue ", b"bext", b"iXML", b"_PMX")
_TELEPHONE_BYTE_RATE = 8000  # Assumed where the header does not give one.
_MPEG_CODINGS = 0x50, 0x55
_KEY, _LONGEST_KEY = re.compile(rb"[^\0- ]+ "), 4097


class Layout(NamedTuple):
    """How a format arranges its chunks."""

    first: int  # Where the first chunk is.
    name_bytes: int
    size_format: str
    alignment: int
    audio: bytes = b"data"
    counted: int = 0  # The bytes of its own header that a chunk's size includes.


RIFF, RIFX = Layout(12, 4, "<I", 2), Layout(12, 4, ">I", 2)
_RF64, _AU, _AIFF = Layout(12, 4, "<I", 2), Layout(0, 4, ">I", 1), Layout(12, 4, ">I", 2, b"SSND")
LAYOUTS = {
    signatures.WAV: RIFF,
    signatures.RIFX: RIFX,
    signatures.RF64: _RF64,
    signatures.BW64: _RF64,
    signatures.AU: _AU,
    signatures.AIFF: _AIFF,
    signatures.W64: Layout(40, 16, "<Q", 8, counted=24),
    signatures.CAF: Layout(8, 4, ">Q", 1),
}


class Chunk(NamedTuple):
    name: bytes
    start: int  # Where its content begins.
    size: int


class Header(NamedTuple):
    chunks: list[Chunk]  # The last one holds the samples.
    size_at: int  # Where their size is written, and how.
    size_format: str
    byte_rate: int
    is_mpeg: bool = False


def is_placeholder(size: int) -> bool:
    """Whether this is what a program writes for a length that it cannot know, as on a pipe."""
    return size == 0 or any(abs(size - mark) < 1 << 16 for mark in (0x7F000000, 2**31, 2**32)) or size > 2**62


def _number(stream: IO[bytes], position: int, form: str) -> int:
    return int(struct.unpack(form, read_at(stream, position, struct.calcsize(form)))[0])


def _walk(stream: IO[bytes], layout: Layout, position: int) -> Iterator[Chunk]:
    length, header_bytes = length_of(stream), layout.name_bytes + struct.calcsize(layout.size_format)
    for _ in range(_MAX_CHUNKS):
        if position + header_bytes > length:
            return
        size = max(0, _number(stream, position + layout.name_bytes, layout.size_format) - layout.counted)
        yield Chunk(read_at(stream, position, 4), position + header_bytes, size)
        position += header_bytes + size + -size % layout.alignment


def read_header(stream: IO[bytes], layout: Layout) -> Header:
    """Walk the chunks as far as the samples."""
    try:
        if layout is _AU:
            audio = Chunk(layout.audio, _number(stream, 4, ">I"), _number(stream, 8, ">I"))
            return Header([audio], 8, ">I", _TELEPHONE_BYTE_RATE)
        chunks, coding, byte_rate = [], 0, 0
        for chunk in _walk(stream, layout, layout.first):
            if chunk.name == layout.audio:
                form = "<Q" if layout is _RF64 else layout.size_format
                size_at = 28 if layout is _RF64 else chunk.start - struct.calcsize(form)
                chunks.append(chunk._replace(size=max(0, _number(stream, size_at, form) - layout.counted)))
                return Header(chunks, size_at, form, byte_rate or _TELEPHONE_BYTE_RATE, coding in _MPEG_CODINGS)
            if chunk.name == b"fmt ":
                coding = _number(stream, chunk.start, f"{layout.size_format[0]}H")
                byte_rate = _number(stream, chunk.start + 8, f"{layout.size_format[0]}I")
            chunks.append(chunk)
    except struct.error:
        pass
    raise UnusableError("the header is truncated or corrupt")


def _after_metadata(stream: IO[bytes], layout: Layout, position: int) -> int:
    """The end of the chunks that follow one another from `position`."""
    length = length_of(stream)
    for name, start, size in _walk(stream, layout, position):
        is_chunk = name in _METADATA or (re.fullmatch(rb"\w[\w (]{2}[\w )]", name) and start + size <= length)
        if not is_chunk or matches(stream, position, *signatures.ALL):
            break
        position = min(length, start + size + -size % layout.alignment)
    return position


def _true_size(stream: IO[bytes], header: Header, rest: int, has_metadata: bool) -> int:
    """The bytes of audio in a stream that holds one file and no tags at its end. Its chunks end at `rest`."""
    _, start, size = header.chunks[-1]
    available = max(0, length_of(stream) - start)
    if size > available and not is_placeholder(size):
        # Some writers count the header in the size.
        check_whole(available / header.byte_rate, size / header.byte_rate, start / header.byte_rate)
    is_unsized = size > available or (size == 0 and not has_metadata)
    stray_bytes = NOTICEABLE_SECONDS * header.byte_rate
    if has_metadata:
        check_unread(stream, rest, stray_bytes)
    elif not header.is_mpeg:  # Bare MP3 and the like must not be taken for more samples.
        check_unread(stream, start if is_unsized else rest)
    is_stale = length_of(stream) - rest > stray_bytes and not is_filler(stream, rest)
    return available if is_unsized or is_stale else size


def first_file(stream: IO[bytes], layout: Layout) -> tuple[IO[bytes], int]:
    """The first file of the stream, with the true size in its header; and where the next file begins."""
    header = read_header(stream, layout)
    _, start, declared = header.chunks[-1]
    length = length_of(stream)
    if start + declared == length:
        return stream, length
    ends = (start + declared, start + declared + -declared % layout.alignment)  # Not every writer pads.
    rest = max(_after_metadata(stream, layout, min(length, end)) for end in ends)
    has_metadata = rest > ends[1]
    # Without a chunk or a file at the declared end, the size may be too large as well as too small.
    end = find(stream, rest if has_metadata or matches(stream, rest, *signatures.ALL) else start, *signatures.ALL)
    if 0 < end - rest <= _LONGEST_KEY and _KEY.fullmatch(read_at(stream, rest, end - rest)) and end < length:
        return excerpt(stream, 0, start + declared), length  # What follows is the rest of a wav archive.
    stream = excerpt(stream, 0, before_tags(stream, end))
    size = _true_size(stream, header, rest, has_metadata)
    if size == declared:  # FFmpeg reads AU to the end of the stream, whatever its size.
        return excerpt(stream, 0, start + size) if layout is _AU else stream, end
    try:
        patch = struct.pack(header.size_format, size + layout.counted)
    except struct.error:
        raise UnusableError("holds more than 4 GiB, which its format cannot describe; split it") from None
    if layout is _AIFF:  # FFmpeg stays within the size of the whole file too.
        stream = excerpt(stream, 0, start + size, 4, struct.pack(">I", min(start + size - 8, 2**31 - 1)))
    return excerpt(stream, 0, start + size, header.size_at, patch), end
