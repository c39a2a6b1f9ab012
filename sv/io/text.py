"""Text lists as users save them, and the JSON that holds our metadata."""

import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, count, repeat
from operator import lt
from typing import Any

from sv.errors import InputError
from sv.io.streams import Name, open_input, open_output

MAX_LINE_LENGTH = 1 << 26
BLOCK_LENGTH = 1 << 22
_SHORT_BLOCK_LENGTH = 1 << 16  # Its lines stay in the processor's cache while they are taken apart.
_BYTE_ORDER_MARK = "\ufeff"  # Files that were joined with cat have one at the start of each part.
_QUOTED_ROW = re.compile(r'"[^"]*"(\s+("[^"]*"|[^\s"]+))*')  # As a spreadsheet saves a row if told to quote all text.


def canonical(name: str) -> str:
    """The form in which ids are compared. macOS stores an accent as a character of its own, and others do not."""
    return unicodedata.normalize("NFC", name)


def refuse_mixed_accents(name: Name, words: Iterable[str]) -> None:
    """Two spellings that look the same would make two speakers of one person."""
    spellings: dict[str, str] = {}
    for word in words:
        if not word.isascii() and spellings.setdefault(canonical(word), word) != word:
            raise InputError(f"{name}: the accents of {word[:80]} are encoded in two ways; copy one over the other")


def _check(text: str, name: Name, first_number: int) -> None:
    """Refuse lines that are not text, or that never end."""
    fault = text.find("\0")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            fault = error.start
    if fault >= 0:
        number = first_number + text.count("\n", 0, fault)
        raise InputError(f"{name}:{number}: not UTF-8 text; if this is the right file, save it as UTF-8")
    if len(text) - text.rfind("\n") > MAX_LINE_LENGTH:
        number = first_number + text.count("\n")
        raise InputError(f"{name}:{number}: the line is longer than {MAX_LINE_LENGTH:,} characters")


def read_blocks(name: Name, at_once: bool = False) -> Iterator[tuple[int, str]]:
    """Yield UTF-8 text with any kind of line ending, in blocks of whole lines, each with its first line's number.

    Args:
        at_once: Yield each line of a pipe as it arrives, since its writer may be waiting for an answer.
            A file then comes in short blocks.
    """
    number = 1
    with open_input(name) as raw:
        stream = io.TextIOWrapper(raw, "utf-8", "surrogateescape")  # Other bytes are kept, for `_check` to find.
        length = (_SHORT_BLOCK_LENGTH if raw.seekable() else 1) if at_once else BLOCK_LENGTH
        try:
            while text := stream.read(length):
                text += stream.readline(MAX_LINE_LENGTH)
                _check(text, name, number)
                yield number, text.replace(_BYTE_ORDER_MARK, "") + ("" if text.endswith("\n") else "\n")
                number += text.count("\n")
        finally:
            stream.detach()


def split_lines(block: str) -> list[str]:
    """Each line without surrounding blanks or quotes."""
    lines = list(map(str.strip, block.split("\n")[:-1]))
    if '"' in block:
        return [line.replace('"', "").strip() if _QUOTED_ROW.fullmatch(line) else line for line in lines]
    return lines


def read_line_blocks(name: Name) -> Iterator[tuple[Sequence[int], list[str]]]:
    """The `split_lines` that are not blank, and their numbers, a block at a time."""
    for first, block in read_blocks(name, at_once=True):
        if all(lines := split_lines(block)):
            yield range(first, first + len(lines)), lines
        else:
            yield list(compress(count(first), lines)), list(filter(None, lines))


def read_lines(name: Name) -> Iterator[tuple[str, str]]:
    """Yield `file:line` and the text of each line that is not blank, without surrounding blanks or quotes."""
    for numbers, lines in read_line_blocks(name):
        yield from zip((f"{name}:{number}" for number in numbers), lines, strict=True)


class SeenKeys:
    """Finds a key that comes twice. Keys that ascend, as Kaldi's do, cannot, and need not be looked up."""

    def __init__(self) -> None:
        self._ascending = [""]
        self._others: set[str] = set()

    def first_repeat(self, keys: Sequence[str]) -> int | None:
        """Note more keys, and give the position among them of the first that came before."""
        if self._ascending and all(map(lt, [self._ascending[-1], *keys], keys)):
            self._ascending += keys
            return None
        self._others.update(self._ascending)
        self._ascending.clear()
        for position, key in enumerate(keys):
            if key in self._others:
                return position
            self._others.add(key)
        return None


def read_entry_blocks(name: Name, fields: int | None = None) -> Iterator[tuple[Sequence[int], list[str], list[str]]]:
    """Yield the numbers of some lines, their keys, and the rest of each. Keys must be unique.

    Args:
        fields: How many fields a line has, the key included. By default, two or more.
    """
    seen = SeenKeys()
    for numbers, lines in read_line_blocks(name):
        parts = list(chain.from_iterable(map(str.split, lines, repeat(None), repeat(1))))
        if set(map(len, map(str.split, lines))) - {fields} if fields else len(parts) < 2 * len(lines):
            widths = map(len, map(str.split, lines))
            row = next(n for n, width in enumerate(widths) if (width != fields if fields else width < 2))
            expected = f"{fields or '2 or more'} fields separated by blanks"
            raise InputError(f"{name}:{numbers[row]}: expected {expected}, found '{lines[row][:80]}'")
        keys, values = (lines, [""] * len(lines)) if fields == 1 else (parts[::2], parts[1::2])
        if (twice := seen.first_repeat(keys)) is not None:
            raise InputError(f"{name}:{numbers[twice]}: duplicate key {keys[twice]}")
        yield numbers, keys, values


def read_entries(name: Name, fields: int | None = None) -> Iterator[tuple[str, str, str]]:
    """As `read_entry_blocks`, a line at a time, and with `file:line` for its number."""
    for numbers, keys, values in read_entry_blocks(name, fields):
        yield from zip((f"{name}:{number}" for number in numbers), keys, values, strict=True)


def read_table(name: Name, fields: int | None = None) -> dict[str, str]:
    """Read `key value` lines, in byte order of their keys however the file is sorted."""
    table: dict[str, str] = {}
    for _, keys, values in read_entry_blocks(name, fields):
        table.update(zip(keys, values, strict=True))
    if (ordered := sorted(table)) != list(table):
        table = {key: table[key] for key in ordered}
    refuse_mixed_accents(name, table.values() if fields else ())
    return table


def write_lines(name: Name, lines: Iterable[str]) -> None:
    with open_output(name) as stream:
        try:
            stream.writelines(f"{line}\n".encode() for line in lines)
        except UnicodeEncodeError as error:  # A file name or an argument in another encoding.
            raise InputError(f"{name}: cannot hold {error.object[:200].strip()!r}, which is not UTF-8") from None


def write_table(name: Name, table: Mapping[str, object]) -> None:
    """Write `key value` lines in byte order of their keys."""
    write_lines(name, (f"{key} {table[key]}" for key in sorted(table)))


def write_json(name: Name, kind: str, version: int, content: Mapping[str, object]) -> None:
    """Write metadata, with what it is and its format version."""
    document = {"format": kind, "version": version, **content}
    write_lines(name, [json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False)])


def read_json(name: Name, kind: str, version: int) -> dict[str, Any]:
    """Read what `write_json` wrote, refusing another kind of file or a later format version."""
    with open_input(name) as stream:
        try:
            document = json.load(stream)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}: damaged, or not a {kind} file ({error})") from None
    if not isinstance(document, dict) or document.get("format") != kind:
        raise InputError(f"{name}: not a {kind} file")
    if document.get("version") not in range(1, version + 1):
        raise InputError(
            f"{name}: {kind} format version {document.get('version')}, but this release reads up to {version}; "
            "upgrade the toolkit"
        )
    return document
