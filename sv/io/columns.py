"""Lists of millions of short lines, read a block and a column at a time, by the rules of `sv.io.text`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from sv.arrays import BoolArray, IntArray
from sv.errors import InputError
from sv.io.streams import Name, open_input
from sv.io.text import decode_line

BLOCK_BYTES = 1 << 17  # Small enough for a block's words to stay in the cache. Also the limit on a line.
_PLAIN = bytes(range(32, 127)) + b"\t\n"


@dataclass(frozen=True)
class Block:
    """Some lines that are not blank: all their words, and for each line its first word, width and number."""

    name: Name
    words: list[bytes]
    starts: IntArray
    widths: IntArray
    numbers: IntArray

    def column(self, index: int) -> list[bytes]:
        """One field of every line that has it."""
        width = int(self.widths[0])
        if index < width and (self.widths == width).all():
            return self.words[index::width]
        return [self.words[i] for i in (self.starts[self.widths > index] + index).tolist()]

    def require(self, good: BoolArray, expected: str) -> None:
        """Refuse the first line that is not good."""
        if not good.all():
            row = good.argmin()
            found = b" ".join(self.words[self.starts[row] :][: self.widths[row]]).decode()
            raise InputError(f"{self.name}:{self.numbers[row]}: expected {expected}, found '{found[:200]}'")


class Vocabulary:
    """Numbers words in the order of their first appearance."""

    def __init__(self) -> None:
        self._codes: dict[bytes, int] = defaultdict(count().__next__)

    def encode(self, words: list[bytes]) -> IntArray:
        return np.fromiter(map(self._codes.__getitem__, words), np.int32, len(words))

    def words(self) -> list[str]:
        return [word.decode() for word in self._codes]


def _plain_line(raw: bytes, where: str) -> bytes:
    line = " ".join(decode_line(raw, where).split())
    if not line.isprintable():
        raise InputError(f"{where}: control or invisible character in {line[:200]!r}")
    return line.encode()


def read_blocks(name: Name) -> Iterator[Block]:
    first = 1
    with open_input(name) as stream:
        while text := stream.read(BLOCK_BYTES):
            rest = stream.readline(BLOCK_BYTES)
            text += rest
            if b"\r" in text:
                text = text.replace(b"\r\n", b"\n")
            if len(rest) == BLOCK_BYTES:
                number = first + text.count(b"\n", 0, -1)
                raise InputError(f"{name}:{number}: the line is too long; lines must end with LF or CRLF")
            if text.translate(None, _PLAIN):
                text = b"\n".join(_plain_line(raw, f"{name}:{n}") for n, raw in enumerate(text.split(b"\n"), first))
            characters = np.frombuffer(text + b"\n", np.uint8)
            blank = characters <= ord(" ")
            word_ends = np.flatnonzero(blank[1:] > blank[:-1])
            words_so_far = word_ends.searchsorted(np.flatnonzero(characters == ord("\n")))
            widths = np.diff(words_so_far, prepend=0)
            rows = np.flatnonzero(widths)
            if len(rows):
                yield Block(name, text.split(), (words_so_far - widths)[rows], widths[rows], first + rows)
            first += len(widths) - 1
