"""Hashes of files and of values."""

import hashlib
import json
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np


def file_hash(path: Path) -> str:
    state, block = hashlib.sha256(), memoryview(bytearray(1 << 18))
    with open(path, "rb", buffering=0) as stream:
        while size := stream.readinto(block):
            state.update(block[:size])
    return state.hexdigest()


def _plain(value: object) -> object:
    """What stands for a value that JSON cannot hold."""
    if isinstance(value, np.ndarray):
        return [value.shape, hashlib.sha256(np.ascontiguousarray(value, "<f4").data).hexdigest()]
    if isinstance(value, Path):
        return file_hash(value)
    if is_dataclass(value):
        return [
            type(value).__name__,
            {field.name: getattr(value, field.name) for field in fields(value) if field.compare},
        ]
    raise TypeError(f"cannot take the digest of a {type(value).__name__}")


def value_digest(value: object) -> str:
    """Of numbers, text, arrays and files, in any lists, dictionaries and dataclasses."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_plain).encode()).hexdigest()[:16]
