"""Text lists as users save them, and the JSON that holds our metadata."""

import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sv.errors import InputError
from sv.io.streams import Name, open_input, open_output

MAX_LINE_LENGTH = 1 << 26
BLOCK_LENGTH = 1 << 22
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
    """
    number = 1
    with open_input(name) as raw:
        stream = io.TextIOWrapper(raw, "utf-8", "surrogateescape")  # Other bytes are kept, for `_check` to find.
        length = 1 if at_once and not raw.seekable() else BLOCK_LENGTH
        try:
            while text := stream.read(length):
                text += stream.readline(MAX_LINE_LENGTH)
                _check(text, name, number)
                yield number, text.replace(_BYTE_ORDER_MARK, "") + ("" if text.endswith("\n") else "\n")
                number += text.count("\n")
        finally:
            stream.detach()


def read_lines(name: Name) -> Iterator[tuple[str, str]]:
    """Yield `file:line` and the text of each line that is not blank, without surrounding blanks or quotes."""
    for first, block in read_blocks(name, at_once=True):
        for number, line in enumerate(map(str.strip, block.split("\n")), first):
            if '"' in line and _QUOTED_ROW.fullmatch(line):
                line = line.replace('"', "").strip()
            if line:
                yield f"{name}:{number}", line


def read_entries(name: Name, fields: int | None = None) -> Iterator[tuple[str, str, str]]:
    """Yield `file:line`, the key and the rest of each line. Keys must be unique.

    Args:
        fields: How many fields a line has, the key included. By default, two or more.
    """
    seen = set()
    for where, line in read_lines(name):
        key = (parts := line.split(None, 1))[0]
        if len(line.split()) != fields if fields else len(parts) == 1:
            expected = fields or "2 or more"
            raise InputError(f"{where}: expected {expected} fields separated by blanks, found '{line[:80]}'")
        if key in seen:
            raise InputError(f"{where}: duplicate key {key}")
        seen.add(key)
        yield where, key, parts[1] if len(parts) > 1 else ""


def read_table(name: Name, fields: int | None = None) -> dict[str, str]:
    """Read `key value` lines, in byte order of their keys however the file is sorted."""
    table = dict(sorted((key, value) for _, key, value in read_entries(name, fields)))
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
