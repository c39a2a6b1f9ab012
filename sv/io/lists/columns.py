"""Lists of millions of short lines, as columns of text. pyarrow reads them, a block at a time and on one thread."""

import csv
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sv.arrays import BoolArray, FloatArray, IntArray
from sv.errors import InputError
from sv.io.lists.list_format import BLANKS, NUMBER, ListFormat, detect_format, is_decimal
from sv.io.streams import Name
from sv.io.text import canonical, read_blocks

Cells = Any  # A pyarrow array of strings, which may be dictionary-encoded.
MAX_COLUMNS = 200
_FIRST_LINE = re.compile(r"(?m)^(?!sep=.$).*[^\s,;]")  # Above it may be empty rows, and Excel's note of the separator.


class Column:
    """One field of every row. Where a row is too short to have it, the cell is empty."""

    def __init__(self, chunks: list[Cells]) -> None:
        self._chunks = chunks

    def __getitem__(self, row: int) -> str:
        for chunk in self._chunks:
            if row < len(chunk):
                return str(chunk[row].as_py())
            row -= len(chunk)
        raise IndexError(row)

    @cached_property
    def _encoded(self) -> tuple[list[str], IntArray]:
        import pyarrow as pa

        cells = pa.chunked_array([chunk.dictionary_encode() for chunk in self._chunks]).combine_chunks()
        self._chunks = [cells]
        return cells.dictionary.to_pylist(), cells.indices.to_numpy()

    @property
    def words(self) -> list[str]:
        """The different cells, in the order of their first appearance."""
        return self._encoded[0]

    @property
    def index(self) -> IntArray:
        """Which of the words each row has."""
        return self._encoded[1]

    def where(self, test: Callable[[str], object]) -> BoolArray:
        passes = np.array([bool(test(word)) for word in self.words])
        return np.ones(len(self.index), bool) if passes.all() else passes[self.index]

    def among(self, choices: Collection[str]) -> BoolArray:
        """Which cells are one of these lower-case words, in any letter case."""
        return self.where(lambda word: word.lower() in choices)

    def has_any(self, choices: Collection[str]) -> bool:
        return any(word.lower() in choices for word in self.words)

    def is_all(self, choices: Collection[str]) -> bool:
        return self[0].lower() in choices and all(word.lower() in choices for word in self.words)

    def contains(self, pattern: str) -> bool:
        """Whether a regular expression is found in any cell."""
        import pyarrow.compute as pc

        texts = (getattr(chunk, "dictionary", chunk) for chunk in self._chunks)
        return any(pc.any(pc.match_substring_regex(cells, pattern)).as_py() for cells in texts)

    def numbers(self, point: str = ".") -> FloatArray:
        """Each cell as a number with the given decimal mark, or NaN where it is not one."""
        import pyarrow as pa
        import pyarrow.compute as pc

        parts = []
        for cells in (chunk.cast("string") for chunk in self._chunks):
            if point != ".":
                cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), point, ".")
            try:
                parts.append(cells.cast("float64"))
            except pa.ArrowInvalid:
                parts.append(pc.if_else(pc.match_substring_regex(cells, f"^{NUMBER}$"), cells, "nan").cast("float64"))
        return np.concatenate([part.to_numpy() for part in parts])


@dataclass(frozen=True)
class Sheet:
    """The rows of a list, without its header and its blank lines."""

    name: Name
    format: ListFormat
    columns: list[Column]
    rows: int
    skipped_lines: IntArray

    def named_columns(self) -> dict[str, Column]:
        """The columns that the header names, by their names in lower case."""
        return {name.lower(): self.columns[i] for i, name in enumerate(self.format.names) if name}

    def place(self, row: int) -> str:
        """The `file:line` of a row."""
        rows_above = self.skipped_lines - np.arange(1, len(self.skipped_lines) + 1)
        return f"{self.name}:{row + 1 + np.count_nonzero(rows_above <= row)}"

    def require(self, good: BoolArray, expected: str, shown: Column | None = None) -> None:
        """Refuse the first row that is not good, quoting one of its cells or else all of them."""
        if not good.all():
            row = int(good.argmin())
            separator = self.format.separator.strip() or " "
            found = separator.join(column[row] for column in ([shown] if shown else self.columns)).rstrip(separator)
            raise InputError(f"{self.place(row)}: expected {expected}, found '{found[:200]}'")

    def ids(self, column: Column) -> tuple[list[str], IntArray]:
        """The different ids in a column, and which of them each row has.

        A blank within an id becomes an underscore, as it does in make_data_dir.py. Ids that differ only in how their
        accents are encoded are one id, spelt as it first appears.
        """
        text = "".join(column.words)
        if text.isascii() and text.isprintable() and " " not in text and all(column.words):
            return list(column.words), column.index
        ids = [re.sub(r"[^\S\x00-\x1f]", "_", word) for word in column.words]
        if not all(name and name.isprintable() for name in ids):
            self.require(column.where(bool), "two ids")
            self.require(
                np.array([name.isprintable() for name in ids])[column.index], "no invisible character in an id"
            )
        numbers: dict[str, int] = {}
        merged = np.array([numbers.setdefault(canonical(name), len(numbers)) for name in ids], np.int32)
        if len(numbers) == len(ids):
            return ids, column.index
        return [ids[i] for i in np.unique(merged, return_index=True)[1]], merged[column.index]


def _read_even_rows(text: str, separator: str) -> list[Cells]:
    """The columns of lines that all have the same number of fields, as most lists do. Otherwise there are none."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    width, *others = {line.count(separator) + 1 for line in text[: text.find("\n", 4000)].split("\n")}
    if others or width > MAX_COLUMNS:
        return []
    # The reader frees its input on another thread, which may not touch Python's memory while the program exits.
    data = text.encode()
    buffer = pa.allocate_buffer(len(data))
    memoryview(buffer).cast("B")[:] = data
    names = [str(i) for i in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(buffer),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            arrow_csv.ParseOptions(delimiter=separator, quote_char=False, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return []
    return [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]


def _is_filled(cells: Cells) -> BoolArray:
    import pyarrow.compute as pc

    filled: BoolArray = pc.binary_length(cells).to_numpy() > 0
    return filled


def _pad(rows: Any, name: Name, first_number: int) -> list[Cells]:
    """The columns of a pyarrow array of rows, which may differ in length."""
    import pyarrow as pa

    offsets = rows.offsets.to_numpy()
    widths = np.diff(offsets)
    if widths.max() > MAX_COLUMNS:
        raise InputError(
            f"{name}:{first_number + widths.argmax()}: more than {MAX_COLUMNS} fields; give a trial a line"
        )
    cells = pa.concat_arrays([rows.values, pa.array([""])])
    return [cells.take(np.where(widths > i, offsets[:-1] + i, len(cells) - 1)) for i in range(max(widths.max(), 1))]


def _split_at_blanks(text: str, name: Name, first_number: int) -> list[Cells]:
    import pyarrow as pa
    import pyarrow.compute as pc

    columns = _read_even_rows(text, " ") if text.isascii() else []
    if columns and all(_is_filled(cells).all() for cells in columns):
        return columns
    lines = pc.split_pattern(pa.array([text[:-1]]), "\n").values
    if text.isascii():
        return _pad(pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines)), name, first_number)
    return _pad(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines)), name, first_number)


def _split_at(separator: str, text: str, name: Name, first_number: int) -> list[Cells]:
    import pyarrow as pa
    import pyarrow.compute as pc

    columns = [] if '"' in text else _read_even_rows(text, separator)
    if not columns:  # pyarrow reads neither rows of different lengths nor a quote that follows a space.
        rows: list[list[str]] = []
        reader = csv.reader(text.split("\n"), delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):
            rows.extend(row for number, row in enumerate(reader, 1) if number == reader.line_num)
        if len(rows) <= text.count("\n"):
            where = f"{name}:{first_number + len(rows)}"
            raise InputError(f"{where}: a quote is not closed on its line, or a field is far too long")
        columns = _pad(pa.array(rows[:-1], pa.list_(pa.string())), name, first_number)
    has_blanks = " " in text or not text.isascii() or (separator != "\t" and "\t" in text)
    return [pc.utf8_trim_whitespace(cells) for cells in columns] if has_blanks else columns


def read_sheet(name: Name, content: str) -> Sheet:
    """Read a list whose fields are separated by blanks, tabs, commas or semicolons.

    Args:
        content: What the list should hold, for the message if it is empty.
    """
    import pyarrow as pa

    list_format = None
    blocks: list[list[Cells]] = []
    skipped: list[IntArray] = []
    for number, text in read_blocks(name):
        if list_format is None:
            start = _FIRST_LINE.search(text)
            above = text.count("\n", 0, start.start() if start else None)
            if start:
                list_format = detect_format(text[start.start() :], name, number + above)
                above += list_format.header_lines
            skipped.append(number + np.arange(above))
            text, number = text.split("\n", above)[-1], number + above
        if not text or list_format is None:
            continue
        if list_format.separator == BLANKS:
            block = _split_at_blanks(text.replace("\t", " "), name, number)
        else:
            block = _split_at(list_format.separator, text, name, number)
        filled = [_is_filled(cells) for cells in block]
        is_row = np.logical_or.reduce(filled)
        skipped.append(number + np.flatnonzero(~is_row))
        if is_row.any():
            while not filled[len(block) - 1].any():
                block.pop()
            block = block if is_row.all() else [cells.filter(is_row) for cells in block]
            # Ids repeat, so each is stored once. Scores do not.
            blocks.append([cells if is_decimal(cells[0].as_py()) else cells.dictionary_encode() for cells in block])
    if not blocks or list_format is None:
        raise InputError(f"{name}: no {content}")
    width = max(len(list_format.names), *map(len, blocks))
    for block in blocks:
        block += [pa.DictionaryArray.from_arrays(np.zeros(len(block[0]), np.int32), [""])] * (width - len(block))
    columns = [Column(list(chunks)) for chunks in zip(*blocks, strict=True)]
    empty = {i for i, column in enumerate(columns) if column.is_all([""])}
    if list_format.names:  # A column of labels or sides that was never filled in is as good as none.
        roles = {role: i for role, i in list_format.roles.items() if i not in empty or role not in ("label", "side")}
        list_format = replace(list_format, roles=roles)
    else:
        columns = [column for i, column in enumerate(columns) if i not in empty]
    sheet = Sheet(name, list_format, columns, sum(len(block[0]) for block in blocks), np.concatenate(skipped))
    for column in columns[len(list_format.names) :] if list_format.names else ():
        sheet.require(column.among([""]), "no more fields than the header has")
    return sheet
