"""The RIFF container of WAV files."""

import struct
from typing import IO, NamedTuple

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError, UnusableError

BYTE_ORDERS = {b"RIFF": "<", b"RIFX": ">"}
_PCM, _EXTENSIBLE = 1, 0xFFFE
_MAX_CHUNKS = 1000


class WavHeader(NamedTuple):
    order: str
    rate: int
    start: int  # Where the samples begin.
    size: int  # Their bytes, as declared.
    is_plain: bool  # Mono 16-bit PCM, laid out so that Kaldi reads it.


def is_placeholder(size: int) -> bool:
    """Whether this is what a program writes for a length that it cannot know, as on a pipe."""
    return size == 0 or abs(size - 2**31) < 1 << 16 or size > 2**32 - (1 << 16)


def read_wav_header(stream: IO[bytes]) -> WavHeader:
    """Walk the chunks of a file that starts with one of `BYTE_ORDERS`, as far as the samples."""
    stream.seek(0)
    order = BYTE_ORDERS[stream.read(12)[:4]]
    rate, is_plain, is_padded = 0, False, False
    try:
        for _ in range(_MAX_CHUNKS):
            chunk, size = struct.unpack(f"{order}4sI", stream.read(8))
            start = stream.tell()
            if chunk == b"data":
                return WavHeader(order, rate, start, size, is_plain and not is_padded and not is_placeholder(size))
            if chunk == b"fmt ":
                coding, *layout = struct.unpack(f"{order}HHIIHH", stream.read(16))
                if coding == _EXTENSIBLE:
                    (coding,) = struct.unpack(f"{order}8xH", stream.read(10))
                rate = layout[1]
                is_plain = coding == _PCM and layout == [1, rate, 2 * rate, 2, 16]
            is_padded |= size % 2 == 1  # Kaldi does not skip the byte that pads such a chunk.
            stream.seek(start + size + size % 2)
    except struct.error:
        pass
    raise UnusableError("the WAV header is truncated or corrupt")


def read_wav_entry(stream: IO[bytes]) -> bytes:
    """Take exactly one WAV file from an archive."""
    head = stream.read(8)
    if len(head) < 8 or head[:4] not in BYTE_ORDERS:
        raise InputError(f"expected WAV audio, found {head!r}")
    (size,) = struct.unpack(f"{BYTE_ORDERS[head[:4]]}I", head[4:])
    if is_placeholder(size):
        raise InputError("the WAV header gives no length, so the end of this entry cannot be found")
    pieces = [head]
    while size and (piece := stream.read(min(size, 1 << 24))):
        pieces.append(piece)
        size -= len(piece)
    if size:
        raise InputError(f"truncated: the last {size} bytes of the WAV audio are missing")
    return b"".join(pieces)


def wav_bytes(samples: FloatArray, rate: int) -> bytes:
    """Mono 16-bit WAV, from samples on the int16 scale. They are rounded and clipped."""
    if not np.isfinite(samples).all():
        raise InputError("cannot write samples that are NaN or infinite")
    clipped = np.clip(samples, -32768.0, 32767.0)
    pcm = np.rint(clipped, out=clipped).astype("<i2")
    layout = (_PCM, 1, rate, 2 * rate, 2, 16)
    header = struct.pack("<4sI8sIHHIIHH4sI", b"RIFF", 36 + pcm.nbytes, b"WAVEfmt ", 16, *layout, b"data", pcm.nbytes)
    return header + pcm.data
