"""The ID3 and APE tags that taggers put around audio files of any format."""

import re
from typing import IO

from sv.errors import UnusableError
from sv.io.audio.excerpts import find, length_of, read_at

ID3 = rb"ID3[\2-\4]\0[\0\x10\x20\x40\x80\xc0][\0-\x1f][\0-\x7f]{3}"
_ID3_HEADER, _ID3_V1, _APE_FOOTER = 10, 128, 32


def _id3_size(header: bytes) -> int:
    """The size is written seven bits to a byte, and counts neither the header nor the optional footer."""
    framing = 2 * _ID3_HEADER if header[5] & 0x10 else _ID3_HEADER
    return sum(byte << 7 * place for place, byte in enumerate(header[9:5:-1])) + framing


def after_tags(stream: IO[bytes], start: int) -> int:
    """Where the audio file begins, if there are tags at `start`."""
    while re.match(rb"ID3[\2-\4]\0..{4}", header := read_at(stream, start, _ID3_HEADER), re.DOTALL):
        start += _id3_size(header)
        if start > length_of(stream):
            raise UnusableError("truncated: it ends inside an ID3 tag")
        if read_at(stream, padded := find(stream, start, rb"[^\0]"), 1) in (b"\xff", b""):
            start = padded  # Some taggers leave the padding before an MPEG frame out of the size.
    return start


def before_tags(stream: IO[bytes], end: int) -> int:
    """Where the audio file ends, if tags end at `end`."""
    while end > _ID3_V1:
        tail = read_at(stream, end - _ID3_V1, _ID3_V1)
        footer = tail[-_APE_FOOTER:]
        if footer.startswith(b"APETAGEX"):
            has_header = footer[23] >> 7
            size = int.from_bytes(footer[12:16], "little") + (_APE_FOOTER if has_header else 0)
        else:
            size = _ID3_V1 if tail.startswith(b"TAG") else 0
        if not 0 < size < end:
            break
        end -= size
    return end
