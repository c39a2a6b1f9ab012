"""Takes a stream apart into the files that were joined to make it, and chooses a decoder for each by its content."""

import io
import math
from collections.abc import Generator
from contextlib import suppress
from typing import IO

import numpy as np

from sv.arrays import FloatArray
from sv.errors import UnusableError
from sv.io.audio import chunks, ogg, signatures, sphere, wav
from sv.io.audio.excerpts import excerpt, find, length_of, matches, read_at
from sv.io.audio.ffmpeg import check_unread, ffmpeg_blocks
from sv.io.audio.lengths import BLOCK_FRAMES, Blocks, check_limit, check_whole
from sv.io.audio.tags import after_tags, before_tags

_Reading = Generator[tuple[FloatArray, int], None, int]  # Blocks, and then how many bytes are accounted for.

_ASF_PROPERTIES = rb"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11"
_TS_SYNC = b"G"
_STRAY_BYTES = 800  # A tenth of a second of telephone audio.


def _soundfile_blocks(stream: IO[bytes], declared: int | None = None, **layout: object) -> Blocks:
    import soundfile

    stream.seek(0)
    try:
        with soundfile.SoundFile(stream, **layout) as sound:
            sound.seekable = lambda: False  # Or it seeks after each read, which in FLAC decodes some frames again.
            declared = sound.frames if declared is None else declared
            check_limit(declared, sound.samplerate)
            found = 0
            while len(block := sound.read(BLOCK_FRAMES, "float32", always_2d=True)):
                found += len(block)
                yield block, sound.samplerate
            check_whole(found / sound.samplerate, declared / sound.samplerate)
    except soundfile.LibsndfileError as error:
        raise UnusableError(f"truncated or corrupt ({error.error_string})") from None


def _plain_blocks(stream: IO[bytes], header: wav.WavHeader, mono_frames: int) -> Blocks:
    """The commonest case, several times faster than through libsndfile."""
    frame_bytes = 2 * header.channels
    check_limit(header.size // frame_bytes, header.rate)
    stream.seek(header.start)
    size = mono_frames if header.channels == 1 else BLOCK_FRAMES  # Channels are compared by their loudest block.
    for left in range(header.size // frame_bytes, 0, -size):
        block = np.frombuffer(stream.read(frame_bytes * min(left, size)), f"{header.order}i2").astype(np.float32)
        block *= 1 / 32768
        yield block.reshape(-1, header.channels), header.rate


def _wav_blocks(stream: IO[bytes], layout: chunks.Layout, mono_frames: int) -> Blocks:
    header = wav.read_wav_header(stream, layout)
    if header.is_plain:
        return _plain_blocks(stream, header, mono_frames)
    return _soundfile_blocks(stream) if header.suits_libsndfile else ffmpeg_blocks(stream, is_whole=True)


def _flac_blocks(stream: IO[bytes]) -> _Reading:
    """libsndfile is the quicker, but fails at anything that is not a frame. FFmpeg goes on from there."""
    field = int.from_bytes(read_at(stream, 18, 8), "big")
    declared, done = field % 2**36, 0
    # libsndfile would stop at the declared length, so it is told that there is none.
    unsized = excerpt(stream, 0, length_of(stream), 18, (field - declared).to_bytes(8, "big"))
    with suppress(UnusableError):
        for block, rate in _soundfile_blocks(unsized, declared):
            done += len(block)
            yield block, rate
        return length_of(stream)
    return (yield from ffmpeg_blocks(stream, skip=done))


def _uncompressed_blocks(stream: IO[bytes], header: sphere.SphereHeader) -> Blocks:
    layout = {"samplerate": header.rate, "channels": header.channels, "subtype": header.subtype}
    samples = excerpt(stream, header.size, length_of(stream))
    return _soundfile_blocks(samples, None, format="RAW", endian=header.endian, **layout)


def _shortened_blocks(stream: IO[bytes], header: sphere.SphereHeader) -> Blocks:
    stream.seek(header.size)
    if header.subtype != "PCM_16":
        from sv.io.audio.shorten import mu_law_blocks

        return mu_law_blocks(stream.read(), header.rate)
    # FFmpeg makes up the rest of a last block that is cut short. A whole stream ends with a command to stop,
    # and in any other these bytes decode as surplus samples, which give it away.
    return ffmpeg_blocks(io.BytesIO(b"".join([header.for_ffmpeg(), stream.read(), b"\xff" * 8192])))


def _sphere_blocks(stream: IO[bytes]) -> Blocks:
    header = sphere.read_sphere_header(stream)
    check_limit(header.frames, header.rate)
    check_unread(stream, header.declared_end)
    found = 0
    for block, rate in (_shortened_blocks if header.is_shortened else _uncompressed_blocks)(stream, header):
        if block.shape[1] != header.channels:
            raise UnusableError(f"corrupt: the header declares {header.channels} channels, not {block.shape[1]}")
        found += len(block)
        if header.is_shortened and found > header.frames:
            raise UnusableError(f"truncated or corrupt: the shorten stream does not end after {header.frames} samples")
        yield block, rate
    if header.is_shortened and found < header.frames:
        raise UnusableError(f"truncated or corrupt: the header declares {header.frames} samples, but there are {found}")
    check_whole(found / header.rate, header.frames / header.rate)


def _latest_end(stream: IO[bytes], kind: bytes | None) -> int:
    """Where a file begins that the decoder of the first would stop at, stumble over, or take for more of it."""
    if kind in signatures.CONTAINERS:
        return find(stream, 1, kind)
    if kind == signatures.SPHERE and sphere.read_sphere_header(stream).declared_end == length_of(stream):
        return length_of(stream)
    return find(stream, 1, *signatures.FORMATS if read_at(stream, 0, 1) == _TS_SYNC else signatures.ALL)


def _check_declared_bytes(stream: IO[bytes], kind: bytes | None) -> None:
    """FFmpeg fits the duration of an AVI or ASF file to what is there, which hides a cut."""
    size = 0
    if kind == signatures.AVI:
        size = int.from_bytes(read_at(stream, 4, 4), "little")
    elif kind == signatures.ASF:
        size = int.from_bytes(read_at(stream, find(stream, 0, _ASF_PROPERTIES) + 40, 8), "little")
    if size > length_of(stream) and not chunks.is_placeholder(size):
        raise UnusableError(f"truncated: the header declares {size} bytes, but there are {length_of(stream)}")


def _first_file(stream: IO[bytes], track: int, mono_frames: int) -> _Reading:
    """Decode the stream's first file, and return where the next one begins."""
    kind, stray_bytes = matches(stream, 0, *signatures.ALL), math.inf
    if layout := chunks.LAYOUTS.get(kind or b""):
        file, following = chunks.first_file(stream, layout)
        is_wav = kind in (signatures.WAV, signatures.RIFX) and track <= 0
        yield from _wav_blocks(file, layout, mono_frames) if is_wav else ffmpeg_blocks(file, track, is_whole=True)
        return following
    end = ogg.end_of_pages(stream) if kind == signatures.OGG else before_tags(stream, _latest_end(stream, kind))
    file = excerpt(stream, 0, end)
    if kind == signatures.OGG:
        yield from ffmpeg_blocks(file, track, is_whole=True)
        read_to, stray_bytes = end, _STRAY_BYTES
    elif kind == signatures.FLAC and track <= 0:
        read_to, stray_bytes = (yield from _flac_blocks(file)), _STRAY_BYTES
    elif kind == signatures.SPHERE and track <= 0:
        yield from _sphere_blocks(file)
        read_to = end
    else:
        _check_declared_bytes(file, kind)
        read_to = min(end, (yield from ffmpeg_blocks(file, track)))
    has_index = kind in signatures.CONTAINERS and kind != signatures.FLAC
    following = find(stream, max(1, read_to), *signatures.FORMATS if has_index else signatures.ALL)
    check_unread(excerpt(stream, 0, before_tags(stream, following)), read_to, stray_bytes)
    return following


def decode(stream: IO[bytes], track: int = -1, mono_frames: int = BLOCK_FRAMES) -> Blocks:
    """Decode a seekable stream that holds an audio file of any format, or several end to end.

    Args:
        track: Which audio track, from 0. With -1, the one that a player would choose.
        mono_frames: The size of the blocks of plain mono WAV. Large ones are quicker, if all are to be read.
    """
    start, length = 0, length_of(stream)
    if not length:
        raise UnusableError("is empty")
    untagged = before_tags(stream, length)
    while (start := after_tags(stream, start)) < untagged:
        start += yield from _first_file(excerpt(stream, start, length), track, mono_frames)
