"""The RIFF container of WAV files."""

import struct
from typing import IO, NamedTuple

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError, UnusableError
from sv.io.audio import chunks, signatures
from sv.io.audio.excerpts import excerpt, length_of, matches, read_at
from sv.io.audio.lengths import check_limit
from sv.io.kaldi.objects import read_exactly

BYTE_ORDERS = {b"RIFF": "<", b"RIFX": ">"}
_PCM, _EXTENSIBLE = 1, 0xFFFE
_LIBSNDFILE_CODINGS = (_PCM, 2, 3, 6, 7, 0x11, 0x31, 0x38, 0x40)  # Float, G.711, GSM and some kinds of ADPCM.


class WavHeader(NamedTuple):
    order: str
    rate: int
    start: int  # Where the samples begin.
    size: int  # Their bytes, as declared.
    channels: int
    is_plain: bool  # 16-bit PCM, laid out so that Kaldi reads it.
    suits_libsndfile: bool


def read_wav_header(stream: IO[bytes], layout: chunks.Layout) -> WavHeader:
    *others, audio = chunks.read_header(stream, layout).chunks
    order = layout.size_format[0]
    try:
        (start,) = [chunk.start for chunk in others if chunk.name == b"fmt "]
        coding, *fields = struct.unpack(f"{order}HHIIHH", read_at(stream, start, 16))
        if coding == _EXTENSIBLE:
            (coding,) = struct.unpack(f"{order}8xH", stream.read(10))
    except (ValueError, struct.error):
        raise UnusableError("the WAV header is truncated or corrupt") from None
    channels, rate = fields[:2]
    is_padded = any(chunk.size % 2 for chunk in others)  # Kaldi does not skip the byte that pads such a chunk.
    is_16_bit = coding == _PCM and fields[2:] == [2 * channels * rate, 2 * channels, 16]
    is_plain = is_16_bit and channels > 0 and not is_padded
    return WavHeader(order, rate, audio.start, audio.size, channels, is_plain, coding in _LIBSNDFILE_CODINGS)


def rate_for_kaldi(stream: IO[bytes]) -> int | None:
    """The rate of a mono file that Kaldi reads whole, as it is. None for any other."""
    layout = chunks.LAYOUTS.get(matches(stream, 0, signatures.WAV, signatures.RIFX) or b"")
    if not layout or chunks.first_file(stream, layout)[0] is not stream:
        return None
    header = read_wav_header(stream, layout)
    return header.rate if header.is_plain and header.channels == 1 else None


def check_arriving(stream: IO[bytes]) -> None:
    """Refuse WAV that is too long from as much of it as a pipe has given."""
    try:
        header = read_wav_header(stream, chunks.RIFF)
    except UnusableError:  # Another format, or a fault that the decoder will name.
        return
    if header.is_plain:
        size = length_of(stream) - header.start if chunks.is_placeholder(header.size) else header.size
        check_limit(size // (2 * header.channels), header.rate)


def _entry_size(head: bytes) -> int:
    """The bytes of an archive's entry that follow these first eight."""
    if len(head) < 8 or head[:4] not in BYTE_ORDERS:
        raise InputError(f"expected WAV audio, found {head!r}")
    size: int = struct.unpack(f"{BYTE_ORDERS[head[:4]]}I", head[4:])[0]
    if chunks.is_placeholder(size):
        raise InputError("the WAV header gives no length, so the end of this entry cannot be found")
    return size


def wav_entry(archive: IO[bytes]) -> IO[bytes]:
    """The WAV file at the position of a seekable archive. Its samples are not read yet."""
    start = archive.tell()
    end = start + 8 + _entry_size(archive.read(8))
    if end > length_of(archive):
        raise InputError(f"truncated: the last {end - length_of(archive)} bytes of the WAV audio are missing")
    return excerpt(archive, start, end)


def read_wav_entry(stream: IO[bytes]) -> bytes:
    """Take exactly one WAV file from an archive, which may be a pipe."""
    head = stream.read(8)
    return head + read_exactly(stream, _entry_size(head))


def wav_bytes(samples: FloatArray, rate: int) -> bytes:
    """Mono 16-bit WAV, from samples on the int16 scale. They are rounded and clipped."""
    if not np.isfinite(samples).all():
        raise InputError("cannot write samples that are NaN or infinite")
    clipped = np.clip(samples, -32768.0, 32767.0)
    pcm = np.rint(clipped, out=clipped).astype("<i2")
    layout = (_PCM, 1, rate, 2 * rate, 2, 16)
    header = struct.pack("<4sI8sIHHIIHH4sI", b"RIFF", 36 + pcm.nbytes, b"WAVEfmt ", 16, *layout, b"data", pcm.nbytes)
    return header + pcm.data
