"""One channel of audio from a file of any format, or from a wav.scp value.

`decoders` picks the reader of a format, and the modules beside it know one format or one fault each. `commands` knows
the commands in wav.scp, and `wav_table` goes through whole tables.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError, UnusableError
from sv.frontend.resample import check_rate, downsample, resample, resample_blocks
from sv.io.audio.channels import ChannelComparison
from sv.io.audio.commands import Decoding, recognise
from sv.io.audio.decoders import decode
from sv.io.audio.lengths import Blocks, check_limit, kept_rate
from sv.io.audio.wav import check_arriving, rate_for_kaldi, wav_bytes, wav_entry
from sv.io.streams import Name, absolute_name, is_standard_stream, open_input, scp_location, split_offset
from sv.settings import Settings, setting

__all__ = [
    "ChannelSettings",
    "DecodeSettings",
    "TrackSettings",
    "buffered",
    "decode_channel",
    "open_audio",
    "read_audio",
    "sample_rate",
    "wav_bytes",
    "wav_scp_value",
]

MAX_PIPED_BYTES = 1 << 32
MIN_RATE, MAX_RATE = 1000, 384_000
_MONO_FRAMES = 1 << 17
_MAX_MAGNITUDE = 4.0  # Lossy codecs and float files overshoot full scale, but not by this much.


@dataclass(frozen=True)
class ChannelSettings(Settings):
    channel: int = setting(-1, "Channel to read, from 0; with -1, the channels must not differ", minimum=-1)


@dataclass(frozen=True)
class TrackSettings(ChannelSettings):
    track: int = setting(-1, "Audio track of a video, from 0; with -1, its default track", minimum=-1, maximum=999)


@dataclass(frozen=True)
class DecodeSettings(TrackSettings):
    sample_frequency: int = setting(0, "Bring higher rates down to this; 0 keeps the rate", minimum=0, maximum=MAX_RATE)


def _checked(block: FloatArray, channel: int, allow_mono: bool) -> FloatArray:
    """The channel asked for, or all of them."""
    if channel >= 0 and not (allow_mono and block.shape[1] == 1):
        if channel >= block.shape[1]:
            raise UnusableError(f"has no channel {channel}: it has {block.shape[1]}, numbered from 0")
        block = block[:, channel : channel + 1]
    if not (peak := np.maximum(block.max(), -block.min())) <= _MAX_MAGNITUDE:
        raise UnusableError(f"has a sample of {peak:g}, but floating-point audio must lie between -1 and 1")
    return block


def _channel_blocks(blocks: Blocks, channel: int, allow_mono: bool, comparison: ChannelComparison) -> Blocks:
    """The channel asked for or else the first, on the int16 scale."""
    frames = 0
    for block, rate in blocks:
        if not MIN_RATE <= rate <= MAX_RATE:
            raise UnusableError(f"sampled at {rate} Hz, but the rate must be from {MIN_RATE} to {MAX_RATE}")
        block = _checked(block, channel, allow_mono)
        comparison.add(block)
        check_limit(frames := frames + len(block), rate)
        yield block[:, 0] * np.float32(32768), rate


def decode_channel(
    stream: IO[bytes], channel: int = -1, *, track: int = -1, allow_mono: bool = False, rate: int = 0
) -> tuple[FloatArray, int]:
    """As `read_audio`, from a seekable stream. Joined files of several rates are brought to the lowest."""
    runs: list[tuple[int, bytearray]] = []  # They grow in place, so no header is trusted with an allocation.
    comparison = ChannelComparison()
    blocks = _channel_blocks(decode(stream, track, _MONO_FRAMES), channel, allow_mono, comparison)
    for own_rate, run in groupby(blocks, itemgetter(1)):
        check_rate(own_rate, rate)
        runs.append((rate or kept_rate(own_rate), bytearray()))
        for piece in resample_blocks(map(itemgetter(0), run), own_rate, runs[-1][0]):
            runs[-1][1].extend(np.ascontiguousarray(piece).data)
    if not runs:
        raise UnusableError("has no samples")
    if choice := comparison.choice():
        runs.clear()
        return decode_channel(stream, choice, track=track, allow_mono=True, rate=rate)
    lowest = min(own_rate for own_rate, _ in runs)
    pieces = [resample(np.frombuffer(held, np.float32), own_rate, lowest) for own_rate, held in runs]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces), lowest


def buffered(stream: IO[bytes]) -> IO[bytes]:
    """All that a pipe gives, as a seekable stream. One that never ends is stopped at the limits."""
    piped = io.BytesIO()
    while piped.write(stream.read(1 << 20)):
        if piped.tell() > MAX_PIPED_BYTES:
            raise UnusableError(f"gives more than the limit for a pipe, {MAX_PIPED_BYTES >> 30} GiB")
        check_arriving(piped)
        piped.seek(0, io.SEEK_END)
    return piped


@contextmanager
def open_audio(source: Name) -> Iterator[IO[bytes]]:
    """A seekable stream of a file, of an entry of a wav archive, or of all that a command gives."""
    with open_input(source, capture_stderr=True) as stream:
        if split_offset(source)[1] is not None:
            yield wav_entry(stream)
            return
        if stream.seekable() and not is_standard_stream(source):
            yield stream
            return
        piped = buffered(stream)
    yield piped


def _read(decoding: Decoding, channel: int) -> tuple[FloatArray, int]:
    if decoding.channel >= 0 and channel > 0:
        raise UnusableError(f"has no channel {channel}: the command has chosen one already")
    channel = max(decoding.channel, channel)
    with open_audio(decoding.source) as stream:
        return decode_channel(stream, channel, track=decoding.track, allow_mono=decoding.allow_mono, rate=decoding.rate)


def read_audio(
    source: Name, *, channel: int = -1, track: int = -1, allow_mono: bool = False, rate: int = 0
) -> tuple[FloatArray, int]:
    """Float32 samples on the int16 scale, and their rate. Any fault is an `UnusableError` that names the source.

    Args:
        source: A `Path` is a file. A `str` is a wav.scp value, which may be a command or `archive:offset`.
        channel: From 0. With -1, every channel that is not silent must have the same signal.
        track: Which audio track of a file, from 0. With -1, the one that a player would choose.
        allow_mono: A mono file serves for any channel, as it does in sph2pipe.
        rate: Bring a higher rate down to this while reading, and refuse a lower one. 0 keeps the rate.
    """
    try:
        samples, own_rate = _read(recognise(source) or Decoding(source, -1, rate, track, allow_mono), channel)
        return downsample(samples, own_rate, rate or own_rate), rate or own_rate  # A command may name another rate.
    except (InputError, OSError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise UnusableError(reason if reason.startswith("command ") else f"{source}: {reason}") from None
    except MemoryError:
        raise MemoryError(f"Reading {source} takes more than there is") from None


def sample_rate(path: Path) -> int:
    """A file's own rate. Only its start is decoded."""
    with open(path, "rb") as stream:
        for _, rate in decode(stream, -1):
            return rate
    raise UnusableError(f"{path} has no samples")


def wav_scp_value(path: Path, channel: int | None = None, *, rate: int | None = None, track: int = -1) -> str:
    """The wav.scp value that gives Kaldi, and us, one channel of a file. Only the header is read.

    Args:
        rate: Bring a higher sample rate down to this.
    """
    location = scp_location(path)
    with open(path, "rb") as stream, suppress(UnusableError):  # A damaged file is named when it is read.
        if not channel and track <= 0 and (own_rate := rate_for_kaldi(stream)) and rate in (None, own_rate):
            return location
    return Decoding(absolute_name(path), -1 if channel is None else channel, rate or 0, track).command()
