"""A stretch of a file that a decoder can take for a whole file."""

import io
import re
from typing import IO, Any, cast

_SEARCH_BYTES, _LONGEST_MATCH = 1 << 16, 64


class _Excerpt(io.RawIOBase):
    def __init__(self, stream: IO[bytes], start: int, end: int, patch_at: int, patch: bytes) -> None:
        self._stream, self._start, self._length = stream, start, end - start
        self._patch_at, self._patch = patch_at, patch
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._length)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._length:
            return 0
        count = min(len(buffer), self._length - self._position)
        data = bytearray(read_at(self._stream, self._start + self._position, count))
        if -len(self._patch) < (first := self._patch_at - self._position) < len(data):
            visible = self._patch[max(0, -first) : len(data) - first]
            data[max(0, first) : max(0, first) + len(visible)] = visible
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def length_of(stream: IO[bytes]) -> int:
    return stream.seek(0, io.SEEK_END)


def read_at(stream: IO[bytes], position: int, count: int) -> bytes:
    stream.seek(position)
    return stream.read(count)


def excerpt(stream: IO[bytes], start: int, end: int, patch_at: int = 0, patch: bytes = b"") -> IO[bytes]:
    """The bytes from `start` to `end`. Those at `patch_at` within the excerpt read as `patch`."""
    if (start, end, patch) == (0, length_of(stream), b""):
        return stream
    return cast(IO[bytes], _Excerpt(stream, start, end, patch_at, patch))


def find(stream: IO[bytes], start: int, *patterns: bytes) -> int:
    """Where one of some short regular expressions next matches, or else the end of the stream."""
    length = length_of(stream)
    for position in range(start, length, _SEARCH_BYTES):
        block = read_at(stream, position, _SEARCH_BYTES + _LONGEST_MATCH)
        if found := [match.start() for pattern in patterns if (match := re.search(pattern, block, re.DOTALL))]:
            return position + min(found)
    return length


def matches(stream: IO[bytes], position: int, *patterns: bytes) -> bytes | None:
    """The first of the regular expressions that matches at a position."""
    head = read_at(stream, position, _LONGEST_MATCH)
    return next((pattern for pattern in patterns if re.match(pattern, head, re.DOTALL)), None)


def is_filler(stream: IO[bytes], start: int) -> bool:
    """Whether the rest of the stream is only padding or text."""
    positions = range(start, length_of(stream), _SEARCH_BYTES)
    return all(read_at(stream, position, _SEARCH_BYTES).strip(b"\xff").isascii() for position in positions)
