"""Checks the pages of an Ogg file. Decoders pass over a damaged or missing one as if the recording had paused."""

import struct
import zlib
from typing import IO

from sv.errors import UnusableError
from sv.io.audio.excerpts import read_at

MAGIC = b"OggS"
_HEADER = struct.Struct("<4sxBqIIIB")
_BEGINS_TRACK, _ENDS_TRACK = 2, 4
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def _checksum(page: bytes) -> int:
    """Ogg's CRC is zlib's with the bits in the opposite order, and without its inversions."""
    mirrored = zlib.crc32((page[:22] + bytes(4) + page[26:]).translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int.from_bytes(mirrored.to_bytes(4, "little").translate(_MIRRORED), "big")


def end_of_pages(stream: IO[bytes]) -> int:
    """Where the pages of the stream's first file end."""
    position, has_audio = 0, False
    expected: dict[int, int] = {}  # The next page number of each track.
    while len(page := read_at(stream, position, _HEADER.size)) == _HEADER.size and page.startswith(MAGIC):
        _, flags, granule, track, number, checksum, segments = _HEADER.unpack(page)
        if flags & _BEGINS_TRACK and has_audio:
            return position
        page += (sizes := stream.read(segments)) + stream.read(sum(sizes))
        if len(page) < _HEADER.size + segments + sum(sizes):
            raise UnusableError(f"truncated: it ends inside the Ogg page at byte {position}")
        if _checksum(page) != checksum:
            raise UnusableError(f"corrupt: the Ogg page at byte {position} fails its checksum")
        if number > expected.get(track, number):
            raise UnusableError(f"corrupt: an Ogg page is missing at byte {position}")
        if granule > 0:  # The capture of a broadcast jumps in number between its headers and its audio.
            expected[track], has_audio = number + 1, True
        if flags & _ENDS_TRACK:
            expected.pop(track, None)
        position += len(page)
    if expected and page and not page.startswith((b"TAG", b"ID3", b"APETAGEX")):
        raise UnusableError(f"truncated or corrupt: the Ogg pages stop at byte {position}, before the last one")
    return position
