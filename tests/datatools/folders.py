"""Small data directories of synthetic audio."""

import zlib
from pathlib import Path

import numpy as np
import soundfile


def write_dir(path, **tables):
    """Keywords are file names, with `_scp` for `.scp`, and values are their lines joined by commas."""
    path = Path(path)
    path.mkdir(parents=True, exist_ok=True)
    for name, lines in tables.items():
        (path / name.replace("_scp", ".scp")).write_text("".join(f"{line}\n" for line in lines.split(",")))
    return path


def write_noise(path, seconds=2.0, channels=1, rate=8000):
    """Noise that differs with the path."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(zlib.crc32(str(path).encode()))
    samples = rng.integers(-9000, 9000, (int(seconds * rate), channels), dtype=np.int16)
    soundfile.write(path, samples, rate)
    return samples.squeeze()


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
