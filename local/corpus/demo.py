"""Writing the files of a synthetic corpus."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.io.text import write_lines


def write_sphere(path: Path, channels: Sequence[FloatArray], rate: int = 8000, coding: str = "ULAW") -> None:
    import soundfile

    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.column_stack(channels).clip(-32768, 32767).astype(np.int16)
    with open(path, "wb") as stream:  # Given a name, soundfile would wait for the disk after every file.
        soundfile.write(stream, samples, rate, coding, format="NIST")


def write_list(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_lines(path, lines)
