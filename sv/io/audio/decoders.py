"""Takes a stream apart into the files that were joined to make it, and chooses a decoder for each by its content."""

import io
import re
from contextlib import suppress
from typing import IO

import numpy as np

from sv.errors import UnusableError
from sv.io.audio import chunks, ogg, sphere, wav
from sv.io.audio.excerpts import excerpt, find, length_of, read_at
from sv.io.audio.ffmpeg import ffmpeg_blocks
from sv.io.audio.lengths import BLOCK_FRAMES, Blocks, check_limit, check_whole
from sv.io.audio.tags import ID3, after_tags, before_tags

_ASF = rb"0&\xb2\x75\x8e\x66\xcf\x11"  # WMA and WMV.
_ASF_PROPERTIES = rb"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11"
# How a file starts. Where that comes again, another was joined to it, and the libraries would stop or stumble there.
_SIGNATURES = [
    rb"fLaC[\0\x80]\0\0\x22",
    rb"NIST_1A\n",
    rb"#!AMR(?:-WB)?\n",
    rb"\x1aE\xdf\xa3.{1,8}B\x86",  # Matroska and WebM.
    rb"FLV\x01.\0\0\0\x09",
    _ASF,
    rb"RIFF....AVI LIST",
]
_MPEG_LENGTH_FRAME = rb"\xff[\xe2-\xfb]..\0{9,34}(?:Xing|Info)"


def _soundfile_blocks(stream: IO[bytes], **layout: object) -> Blocks:
    import soundfile

    stream.seek(0)
    try:
        with soundfile.SoundFile(stream, **layout) as sound:
            sound.seekable = lambda: False  # Or it seeks after each read, which in FLAC decodes some frames again.
            check_limit(sound.frames, sound.samplerate)
            found = 0
            while len(block := sound.read(BLOCK_FRAMES, "float32", always_2d=True)):
                found += len(block)
                yield block, sound.samplerate
            check_whole(found / sound.samplerate, sound.frames / sound.samplerate)
    except soundfile.LibsndfileError as error:
        raise UnusableError(f"truncated or corrupt ({error.error_string})") from None


def _plain_blocks(stream: IO[bytes], header: wav.WavHeader) -> Blocks:
    """The commonest case, several times faster than through libsndfile."""
    frame_bytes = 2 * header.channels
    check_limit(header.size // frame_bytes, header.rate)
    stream.seek(header.start)
    for left in range(header.size // frame_bytes, 0, -BLOCK_FRAMES):
        pcm = np.frombuffer(stream.read(frame_bytes * min(left, BLOCK_FRAMES)), f"{header.order}i2")
        yield (pcm * np.float32(1 / 32768)).reshape(-1, header.channels), header.rate


def _wav_blocks(stream: IO[bytes], layout: chunks.Layout) -> Blocks:
    header = wav.read_wav_header(stream, layout)
    if header.is_plain:
        return _plain_blocks(stream, header)
    return _soundfile_blocks(stream) if header.suits_libsndfile else ffmpeg_blocks(stream, is_whole=True)


def _flac_blocks(stream: IO[bytes]) -> Blocks:
    """libsndfile is the quicker, but needs the exact length in the header. Where it stops early, FFmpeg goes on."""
    done = 0
    with suppress(UnusableError):
        for block, rate in _soundfile_blocks(stream):
            done += len(block)
            yield block, rate
        if stream.tell() == length_of(stream):
            return
    for block, rate in ffmpeg_blocks(stream):
        if done < len(block):
            yield block[max(0, done) :], rate
        done -= len(block)


def _uncompressed_blocks(stream: IO[bytes], header: sphere.SphereHeader) -> Blocks:
    layout = {"samplerate": header.rate, "channels": header.channels, "subtype": header.subtype}
    stream.seek(header.size)
    while raw := stream.read(BLOCK_FRAMES * header.frame_bytes):
        yield from _soundfile_blocks(io.BytesIO(raw), format="RAW", endian=header.endian, **layout)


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


def _next_file(stream: IO[bytes], head: bytes) -> int:
    """Where the next file begins, in a format that is known only by its signature."""
    if head.startswith(b"\xff"):  # MP3 and AAC have none, but may start with a tag or with their length.
        return min(find(stream, pattern, 1) for pattern in (ID3, _MPEG_LENGTH_FRAME))
    if head[4:8] == b"ftyp":  # MP4 has its signature after a size.
        found = find(stream, re.escape(head[4:12]), 12)
        return found - 4 if found < length_of(stream) else found
    signature = next((pattern for pattern in _SIGNATURES if re.match(pattern, head, re.DOTALL)), None)
    return find(stream, signature, 1) if signature else length_of(stream)


def _declared_bytes(stream: IO[bytes], head: bytes) -> int:
    """The size that an AVI or ASF file declares. FFmpeg fits their duration to what is there, which hides a cut."""
    size = 0
    if head[8:12] == b"AVI ":
        size = int.from_bytes(head[4:8], "little")
    elif re.match(_ASF, head):
        size = int.from_bytes(read_at(stream, find(stream, _ASF_PROPERTIES, 0) + 40, 8), "little")
    return 0 if chunks.is_placeholder(size) else size


def _first_file(stream: IO[bytes], track: int) -> tuple[Blocks, int]:
    """The audio of the stream's first file, and where the next file begins."""
    head = read_at(stream, 0, 26)
    if head.startswith(ogg.MAGIC):
        end, following = ogg.first_file(stream)
        return ffmpeg_blocks(excerpt(stream, 0, end), track, is_whole=True), following
    if layout := chunks.layout_of(head):
        stream, following = chunks.first_file(stream, layout)
        if layout in (chunks.RIFF, chunks.RIFX) and track <= 0:
            return _wav_blocks(stream, layout), following
        return ffmpeg_blocks(stream, track, is_whole=True), following
    following = _next_file(stream, head)
    stream = excerpt(stream, 0, before_tags(stream, following))
    if (size := _declared_bytes(stream, head)) > following:
        raise UnusableError(f"truncated: the header declares {size} bytes, but there are {following}")
    if head.startswith(sphere.MAGIC) and track <= 0:
        return _sphere_blocks(stream), following
    if head.startswith(b"fLaC") and any(head[22:]) and track <= 0:  # Written to a pipe, it has no length.
        return _flac_blocks(stream), following
    return ffmpeg_blocks(stream, track), following


def decode(stream: IO[bytes], track: int = -1) -> Blocks:
    """Decode a seekable stream that holds an audio file of any format, or several end to end.

    Args:
        track: Which audio track, from 0. With -1, the one that a player would choose.
    """
    start, length = 0, length_of(stream)
    if not length:
        raise UnusableError("is empty")
    untagged = before_tags(stream, length)
    while (start := after_tags(stream, start)) < untagged:
        blocks, size = _first_file(excerpt(stream, start, length), track)
        yield from blocks
        start += size
