"""Decoded audio that one step of stage 0 keeps for the next, so that no file is decoded twice.

$SV_KEPT_AUDIO names the folder, which a recipe removes when the stage ends. Every step reads from it, and those that
run with $SV_KEEP_AUDIO add to it. A kept file holds the decoder's own blocks, so the samples are the same either way.
"""

import hashlib
import io
import os
import struct
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np

from sv.io.audio.decoders import decode
from sv.io.audio.excerpts import read_at
from sv.io.audio.lengths import Blocks
from sv.io.audio.wav import BYTE_ORDERS
from sv.io.streams import open_output

_BLOCK_HEADER = struct.Struct("<3q")  # Frames, channels and rate. Float32 samples follow.
_LARGEST = 1 << 27  # In bytes: 70 minutes of one channel at 8 kHz.
_room = 1 << 31  # What this process may still keep.


def _replayed(kept: Path) -> Blocks:
    with open(kept, "rb") as stream:
        while header := stream.read(_BLOCK_HEADER.size):
            frames, channels, rate = _BLOCK_HEADER.unpack(header)
            yield np.frombuffer(stream.read(4 * frames * channels), "<f4").reshape(frames, channels), rate


def _recorded(blocks: Blocks, kept: Path) -> Blocks:
    """Keep the blocks if they are read to their end without a fault, and are not too many."""
    global _room
    held, size = [], 0
    for block, rate in blocks:
        if (size := size + block.nbytes) <= _LARGEST:
            held += [_BLOCK_HEADER.pack(*block.shape, rate), block.astype("<f4", copy=False).tobytes()]
        yield block, rate
    if size <= min(_LARGEST, _room):
        _room -= size
        with suppress(OSError):  # A full disk must not pass for a fault of the audio.
            kept.parent.mkdir(parents=True, exist_ok=True)
            with open_output(kept) as stream:
                stream.writelines(held)


def decode_once(stream: IO[bytes], track: int = -1, may_keep: bool = True) -> Blocks:
    """As `decode`. WAV is as quick to read as what would be kept of it, and the output of a command has no name."""
    folder = os.environ.get("SV_KEPT_AUDIO")
    if not folder or isinstance(stream, io.BytesIO | io.RawIOBase) or read_at(stream, 0, 4) in BYTE_ORDERS:
        return decode(stream, track)
    status = os.fstat(stream.fileno())
    identity = os.path.realpath(stream.name), status.st_size, status.st_mtime_ns, track
    kept = Path(folder, hashlib.sha256(ascii(identity).encode()).hexdigest())
    if kept.exists():
        return _replayed(kept)
    blocks = decode(stream, track)
    return _recorded(blocks, kept) if may_keep and os.environ.get("SV_KEEP_AUDIO") else blocks
