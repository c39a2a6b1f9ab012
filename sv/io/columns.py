"""Lists of millions of short lines, read a block and a column at a time, by the rules of `sv.io.text`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from sv.arrays import BoolArray, FloatArray, IntArray
from sv.errors import InputError
from sv.io.streams import Name, open_input
from sv.io.text import decode_line

Words = NDArray[np.bytes_]  # Padded with zeros to a multiple of 8 bytes.

BLOCK_BYTES = 1 << 17  # Small enough to stay in the processor's cache. Also the limit on a line.
MAX_WORD_BYTES = 1024
_PLAIN = bytes(range(32, 127)) + b"\t\n"
_MASKS = np.tri(MAX_WORD_BYTES + 1, MAX_WORD_BYTES, -1, np.uint8) * np.uint8(255)  # Row n keeps n bytes.
_SLOT_BITS = 20
_EXACT_DIGITS = 15  # A float64 holds these and their power of ten exactly, so one division rounds correctly.
_POWERS_OF_TEN = np.array([10**n for n in range(_EXACT_DIGITS + 3)], float)


@dataclass(frozen=True)
class Block:
    """Some lines that are not blank."""

    name: Name
    text: bytes
    starts: IntArray  # Of each word, in the text.
    lengths: IntArray
    first_words: IntArray  # Of each line.
    widths: IntArray
    numbers: IntArray

    def column(self, index: int) -> Words:
        """One field of every line that has it."""
        words = self.first_words[self.widths > index] + index
        lengths = self.lengths[words]
        size = -(-int(lengths.max(initial=1)) // 8) * 8
        from_each_byte: Words = np.ndarray(len(self.text) - size + 1, f"S{size}", self.text, strides=1)
        column = from_each_byte[self.starts[words]]
        column.view(np.uint8)[:] &= _MASKS[: size + 1, :size].take(lengths, axis=0).ravel()
        return column

    def require(self, good: BoolArray, expected: str) -> None:
        """Refuse the first line that is not good."""
        if not good.all():
            row = good.argmin()
            found = " ".join(self.text[self.starts[self.first_words[row]] :].partition(b"\n")[0].decode().split())
            raise InputError(f"{self.name}:{self.numbers[row]}: expected {expected}, found '{found[:200]}'")


class Vocabulary:
    """Numbers words in the order of their first appearance.

    A table of hashes guesses the numbers of a whole column at once. Only wrong guesses go through the dictionary.
    """

    def __init__(self) -> None:
        self._codes: dict[bytes, int] = defaultdict(count().__next__)
        self._guesses = np.zeros(1 << _SLOT_BITS, np.int32)
        self._spellings = np.zeros(1, "S8")

    def encode(self, words: Words) -> IntArray:
        hashes = np.zeros(len(words), np.uint64)
        for part in words.view(np.uint64).reshape(len(words), words.itemsize // 8).T[::-1]:
            hashes = (hashes ^ hashes >> 29 ^ part) * np.uint64(0x9E3779B97F4A7C15)
        slots = (hashes >> 64 - _SLOT_BITS).astype(np.intp)
        codes = self._guesses[slots]
        wrong = np.flatnonzero(self._spellings.take(codes) != words)
        codes[wrong] = self._guesses[slots[wrong]] = [self._codes[word] for word in words[wrong].tolist()]
        if len(self._codes) > len(self._spellings) or words.itemsize > self._spellings.itemsize:
            room = max(2 * len(self._codes) - len(self._spellings), 0)
            self._spellings = np.concatenate([self._spellings, np.zeros(room, words.dtype)])
        self._spellings[codes[wrong]] = words[wrong]
        return codes

    def words(self) -> list[str]:
        return [word.decode() for word in self._codes]


def _number(word: bytes) -> float:
    try:
        return np.nan if b"_" in word else float(word)
    except ValueError:
        return np.nan


def parse_numbers(words: Words) -> FloatArray:
    """Exactly what `float` gives, or NaN. Plain decimals, the usual case, are converted all at once."""
    characters = words.view(np.uint8).reshape(len(words), words.itemsize).T[: _EXACT_DIGITS + 2].copy()
    digits = characters - ord("0")
    is_digit, is_point, negative = digits < 10, characters == ord("."), characters[0] == ord("-")
    mantissas, decimals, after_point = np.zeros(len(words)), np.zeros(len(words), np.uint8), np.zeros(len(words), bool)
    for place in range(len(characters)):
        mantissas *= is_digit[place] * np.uint8(9) + 1
        mantissas += is_digit[place] * digits[place]
        decimals += is_digit[place] & after_point
        after_point |= is_point[place]
    numbers: FloatArray = np.where(negative, -mantissas, mantissas) / _POWERS_OF_TEN[decimals]
    length = is_digit.sum(axis=0, dtype=np.uint8)
    other = (length + after_point + negative != np.strings.str_len(words)) | (length == 0) | (length > _EXACT_DIGITS)
    numbers[other] = [_number(word) for word in words[other].tolist()]
    return numbers


def _plain_line(raw: bytes, where: str) -> bytes:
    line = " ".join(decode_line(raw, where).split())
    if not line.isprintable():
        raise InputError(f"{where}: control or invisible character in {line[:200]!r}")
    return line.encode()


def _split(name: Name, text: bytes, first_number: int) -> Block:
    text = b"".join([b" ", text, b"\n", b" " * MAX_WORD_BYTES])
    characters = np.frombuffer(text, np.uint8)
    blanks = np.flatnonzero(characters <= ord(" "))
    lengths = np.diff(blanks) - 1
    is_word = lengths > 0
    words_so_far = is_word.cumsum()[characters[blanks[1:]] == ord("\n")]
    widths = np.diff(words_so_far, prepend=0)
    rows = np.flatnonzero(widths)
    first_words = (words_so_far - widths)[rows]
    return Block(name, text, blanks[:-1][is_word] + 1, lengths[is_word], first_words, widths[rows], first_number + rows)


def read_blocks(name: Name) -> Iterator[Block]:
    number = 1
    with open_input(name) as stream:
        while text := stream.read(BLOCK_BYTES):
            rest = stream.readline(BLOCK_BYTES)
            text += rest
            if len(rest) == BLOCK_BYTES:
                number += text.count(b"\n", 0, -1)
                raise InputError(f"{name}:{number}: the line is too long; lines must end with LF or CRLF")
            if b"\r" in text:
                text = text.replace(b"\r\n", b"\n")
            if text.translate(None, _PLAIN):
                text = b"\n".join(_plain_line(raw, f"{name}:{n}") for n, raw in enumerate(text.split(b"\n"), number))
            block = _split(name, text, number)
            number += int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            if block.lengths.max(initial=0) > MAX_WORD_BYTES:
                longest = np.maximum.reduceat(block.lengths, block.first_words)
                block.require(longest <= MAX_WORD_BYTES, f"fields of at most {MAX_WORD_BYTES} bytes")
            if len(block.numbers):
                yield block
