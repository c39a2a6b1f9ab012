"""Chooses a decoder by a file's content, and checks that it delivers all that the file declares.

The libraries return a truncated file short without a word, so the checks are ours.
"""

import io
from collections.abc import Iterator
from typing import IO

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError, UnusableError
from sv.io import sphere, wav

Blocks = Iterator[tuple[FloatArray, int]]  # Samples from -1 to 1 as (frames, channels), and their rate.

_BLOCK_FRAMES = 1 << 16
# FFmpeg's playlist formats, which would open other files and URLs, are not among these.
_CONTAINERS = "aac,aiff,amr,ape,asf,au,flac,matroska,mov,mp3,nistsphere,ogg,wav,wv"


def _require(found: int, declared: int, unit: str) -> None:
    if found < declared:
        raise UnusableError(f"truncated or corrupt: the header declares {declared} {unit}, but there are {found}")


def _soundfile_blocks(stream: IO[bytes], **layout: object) -> Blocks:
    import soundfile

    stream.seek(0)
    try:
        with soundfile.SoundFile(stream, **layout) as sound:
            found = 0
            while len(block := sound.read(_BLOCK_FRAMES, "float32", always_2d=True)):
                found += len(block)
                yield block, sound.samplerate
            _require(found, sound.frames, "samples")
    except soundfile.LibsndfileError as error:
        raise UnusableError(f"truncated or corrupt ({error.error_string})") from None


def _av_blocks(stream: IO[bytes]) -> Blocks:
    import av

    stream.seek(0)
    try:
        container = av.open(stream, "r", options={"format_whitelist": _CONTAINERS}, metadata_errors="ignore")
    except (av.FFmpegError, OSError):
        stream.seek(0)
        raise UnusableError(f"damaged, or not audio in a known format: it starts with {stream.read(16)!r}") from None
    with container:
        if len(container.streams.audio) != 1:
            raise UnusableError(f"holds {len(container.streams.audio)} audio tracks, not one")
        track = container.streams.audio[0]
        to_float = av.AudioResampler("flt", frame_size=_BLOCK_FRAMES)
        found = rate = 0
        try:
            for packet in container.demux(track):
                for frame in [*packet.decode(), *([] if packet.size else [None])]:
                    for block in to_float.resample(frame):
                        found, rate = found + block.samples, block.sample_rate
                        yield np.asarray(block.to_ndarray(), np.float32).reshape(block.samples, -1), rate
        except (av.FFmpegError, OSError, ValueError) as error:
            raise UnusableError(f"truncated or corrupt ({getattr(error, 'strerror', error)})") from None
        # Bare streams have only a guess from the bit rate. An MP3 with a length header also has a start time.
        if container.format.name in ("aac", "amr", "mp3") and not track.start_time:
            return
        if track.duration and track.time_base:
            declared = int(track.duration * track.time_base * rate)
        else:
            declared = (container.duration or 0) * rate // av.time_base if len(container.streams) == 1 else 0
        # A lossy codec's delay and padding, a few frames, may be counted in the duration.
        if found + (0 if track.codec.lossless else 4 * (track.frame_size or 1024)) < declared:
            _require(found, declared, "samples")


def _plain_blocks(stream: IO[bytes], header: wav.WavHeader) -> Blocks:
    """The commonest case, several times faster than through libsndfile."""
    stream.seek(header.start)
    for left in range(header.size // 2, 0, -_BLOCK_FRAMES):
        pcm = np.frombuffer(stream.read(2 * min(left, _BLOCK_FRAMES)), f"{header.order}i2")
        yield (pcm * np.float32(1 / 32768))[:, None], header.rate


def _wav_blocks(stream: IO[bytes], length: int) -> Blocks:
    header = wav.read_wav_header(stream)
    if not wav.is_placeholder(header.size):
        _require(length - header.start, header.size, "bytes of audio")
    elif header.size == 0:  # libsndfile takes the other placeholders to mean "to the end", but believes this one.
        stream.seek(0)
        stream = io.BytesIO(stream.read())
        stream.getbuffer()[header.start - 4 : header.start] = b"\xff" * 4
    return _plain_blocks(stream, header) if header.is_plain else _soundfile_blocks(stream)


def _desphere_blocks(content: bytes) -> Blocks:
    try:
        import desphere
    except ImportError:
        raise InputError("shortened mu-law SPHERE needs desphere: pip install 'kaldi-sv[ldc]'") from None
    try:
        return _soundfile_blocks(io.BytesIO(desphere.transcode_bytes(content)))
    except desphere.DesphereError as error:
        raise UnusableError(str(error)) from None


def _uncompressed_blocks(stream: IO[bytes], header: sphere.SphereHeader) -> Blocks:
    layout = {"samplerate": header.rate, "channels": header.channels, "subtype": header.subtype}
    stream.seek(header.size)
    while raw := stream.read(_BLOCK_FRAMES * header.frame_bytes):
        yield from _soundfile_blocks(io.BytesIO(raw), format="RAW", endian=header.endian, **layout)


def _shortened_blocks(stream: IO[bytes], header: sphere.SphereHeader) -> Blocks:
    stream.seek(header.size)
    if header.subtype != "PCM_16":
        return _desphere_blocks(header.for_shorten() + stream.read())
    # FFmpeg makes up the rest of a last block that is cut short. A whole stream ends with a command to stop,
    # and in any other these bytes decode as surplus samples, which give it away.
    return _av_blocks(io.BytesIO(b"".join([header.for_shorten(), stream.read(), b"\xff" * 8192])))


def _sphere_blocks(stream: IO[bytes]) -> Blocks:
    header = sphere.read_sphere_header(stream)
    found = 0
    for block, rate in (_shortened_blocks if header.is_shortened else _uncompressed_blocks)(stream, header):
        if block.shape[1] != header.channels:
            raise UnusableError(f"corrupt: the header declares {header.channels} channels, not {block.shape[1]}")
        found += len(block)
        if header.is_shortened and found > header.frames:
            raise UnusableError(f"truncated or corrupt: the shorten stream does not end after {header.frames} samples")
        yield block, rate
    _require(found, header.frames, "samples")


def _check_ogg_pages(stream: IO[bytes], length: int) -> None:
    """Ogg declares no total, but each page declares its own length."""
    position = stream.seek(0)
    while len(page := stream.read(27)) == 27 and page.startswith(b"OggS"):
        position = stream.seek(position + 27 + page[26] + sum(stream.read(page[26])))
    if position != length:
        raise UnusableError(f"truncated or corrupt: the Ogg pages end at byte {position}, and the file at {length}")


def decode(stream: IO[bytes]) -> Blocks:
    """Decode a seekable stream that holds one audio file of any format."""
    length = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    head = stream.read(26)
    if not head:
        raise UnusableError("is empty")
    if head.startswith(sphere.MAGIC):
        return _sphere_blocks(stream)
    if head[:4] in wav.BYTE_ORDERS and head[8:12] == b"WAVE":
        return _wav_blocks(stream, length)
    if head.startswith(b"fLaC") and any(head[22:]):  # Written to a pipe, it has no length, and libsndfile fails.
        return _soundfile_blocks(stream)
    if head.startswith(b"OggS"):
        _check_ogg_pages(stream, length)
    return _av_blocks(stream)
