"""One channel of audio from a file of any format, or from a wav.scp value."""

import io
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError, UnusableError
from sv.frontend.resample import downsample
from sv.io.audio_commands import Decoding, recognise
from sv.io.decoders import decode
from sv.io.streams import Name, absolute_name, is_standard_stream, open_input, scp_location, split_offset
from sv.io.wav import BYTE_ORDERS, read_wav_entry, read_wav_header, wav_bytes
from sv.settings import Settings, setting

__all__ = ["ChannelSettings", "DecodeSettings", "decode_channel", "read_audio", "wav_bytes", "wav_scp_value"]

MAX_SAMPLES = 1 << 30  # In one channel: 37 hours at 8 kHz, 6 at 48 kHz.
MAX_PIPED_BYTES = 1 << 32
MIN_RATE, MAX_RATE = 1000, 384_000
_MAX_MAGNITUDE = 4.0  # Lossy codecs and float files overshoot full scale, but not by this much.
_CODING_NOISE = 0.01  # Channels that differ by less than this share of their energy are one signal, coded twice.


@dataclass(frozen=True)
class ChannelSettings(Settings):
    channel: int = setting(-1, "Channel to read, from 0; with -1, the channels must not differ", minimum=-1)


@dataclass(frozen=True)
class DecodeSettings(ChannelSettings):
    sample_frequency: int = setting(0, "Bring higher rates down to this; 0 keeps the rate", minimum=0, maximum=MAX_RATE)


def _checked(block: FloatArray, channel: int) -> FloatArray:
    """The channel asked for, or all of them."""
    if channel >= block.shape[1]:
        raise UnusableError(f"has no channel {channel}: it has {block.shape[1]}, numbered from 0")
    block = block if channel < 0 else block[:, channel : channel + 1]
    if not (peak := np.maximum(block.max(), -block.min())) <= _MAX_MAGNITUDE:
        raise UnusableError(f"has a sample of {peak:g}, but floating-point audio must lie between -1 and 1")
    return block


def decode_channel(stream: IO[bytes], channel: int = -1) -> tuple[FloatArray, int]:
    """As `read_audio`, from a seekable stream."""
    held, rates = bytearray(), set()  # It grows in place, so no header is trusted with an allocation.
    energy = difference = 0.0
    for block, rate in decode(stream):
        rates.add(rate)
        if len(rates) > 1 or not MIN_RATE <= rate <= MAX_RATE:
            raise UnusableError(f"sampled at {rate} Hz, but the rate must be constant, from {MIN_RATE} to {MAX_RATE}")
        block = _checked(block, channel)
        if block.shape[1] > 1:
            energy += float(np.square(block[:, 0]).sum())
            difference += float(np.square(block[:, 1:] - block[:, :1]).sum())
        held += (block[:, 0] * np.float32(32768)).data
        if len(held) > 4 * MAX_SAMPLES:
            raise UnusableError(f"longer than the limit, {MAX_SAMPLES / rate / 3600:.1f} hours at this rate; split it")
    if not held:
        raise UnusableError("has no samples")
    if difference > _CODING_NOISE * energy:
        raise UnusableError(f"has {block.shape[1]} different channels; choose one with --channel (0 is the first)")
    return np.frombuffer(held, np.float32), rates.pop()


def _read(source: Name, channel: int) -> tuple[FloatArray, int]:
    if decoding := recognise(source):
        if decoding.channel >= 0 and channel > 0:
            raise UnusableError(f"has no channel {channel}: the command has chosen one already")
        samples, rate = _read(decoding.source, max(decoding.channel, channel))
        return downsample(samples, rate, decoding.rate or rate), decoding.rate or rate
    with open_input(source, capture_stderr=True) as stream:
        if split_offset(source)[1] is not None:
            return decode_channel(io.BytesIO(read_wav_entry(stream)), channel)
        if stream.seekable() and not is_standard_stream(source):
            return decode_channel(stream, channel)
        piped = io.BytesIO()
        while piped.write(stream.read(1 << 20)):
            if piped.tell() > MAX_PIPED_BYTES:
                raise UnusableError(f"gives more than the limit for a pipe, {MAX_PIPED_BYTES >> 30} GiB")
    return decode_channel(piped, channel)


def read_audio(source: Name, *, channel: int = -1) -> tuple[FloatArray, int]:
    """Float32 samples on the int16 scale, and their rate. Any fault is an `UnusableError` that names the source.

    Args:
        source: A `Path` is a file. A `str` is a wav.scp value, which may be a command or `archive:offset`.
        channel: From 0. With -1, the audio must be mono, or have the same signal in every channel.
    """
    try:
        return _read(source, channel)
    except (InputError, OSError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise UnusableError(reason if reason.startswith("command ") else f"{source}: {reason}") from None


def wav_scp_value(path: Path, channel: int | None = None, *, rate: int | None = None) -> str:
    """The wav.scp value that gives Kaldi, and us, one channel of a file. Only the header is read.

    Args:
        rate: Bring a higher sample rate down to this.
    """
    location = scp_location(path)
    with open(path, "rb") as stream, suppress(UnusableError):  # A damaged file is named when it is read.
        if not channel and stream.read(4) in BYTE_ORDERS:
            header = read_wav_header(stream)
            if header.is_plain and rate in (None, header.rate):
                return location
    return Decoding(absolute_name(path), -1 if channel is None else channel, rate or 0).command()
