"""What the first lines of a trial or score list say about it: its separator, and its header if it has one."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sv.errors import InputError

TARGET_WORDS, NONTARGET_WORDS = ("target", "tgt"), ("nontarget", "non-target", "non_target", "imp", "impostor")
LABEL_WORDS = TARGET_WORDS + NONTARGET_WORDS
TARGET_LABELS = (*TARGET_WORDS, "1", "true")
LABELS = (*LABEL_WORDS, "1", "0", "true", "false")
NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
# A number that is unlike an id, because it has a decimal mark or a sign.
DECIMAL = r"^(([-+]?[0-9]*[.,]|[-+])[0-9]+([eE][-+]?[0-9]+)?|[0-9]+[eE]-[0-9]+)$"
SIDES = ("a", "b")
BLANKS = ""  # As a separator, this stands for any run of spaces and tabs.

_THING = "(id|name|utt|utterance|seg|segment|file|filename|path|wav|audio)"
_NUMBERED = f"(speaker|spk|{_THING})"
# Column names, in lower case and without punctuation. Where two columns could fill a role, the earlier pattern wins.
_NAMES = {
    "model": [f"model{_THING}?", f"(enroll?(ment)?|ref|reference){_THING}*", "(speaker|spk)(id)?", f"{_NUMBERED}[1a]"],
    "test": ["segment(id)?", f"(test|probe|query){_THING}*", f"{_NUMBERED}[2b]"],
    "label": ["targettype|labels?", "istarget|target|key|trialtype|answer|(ground)?truth|same(speaker)?"],
    "score": ["llr|scores?"],
    "side": ["side"],
}
_EXTENSION = r"\.[A-Za-z][A-Za-z0-9]{1,3}"
_LINES_EXAMINED = 20


@dataclass(frozen=True)
class ListFormat:
    separator: str
    names: Sequence[str] = ()  # The header's fields. It is empty if there is no header.
    roles: dict[str, int] = field(default_factory=dict)  # Which column is the model, test, label, score and side.
    header_lines: int = 0  # Those of the header and of any title above it.


def is_number(word: str) -> bool:
    return bool(re.fullmatch(NUMBER, word))


def is_decimal(word: str) -> bool:
    return bool(re.match(DECIMAL, word))


def with_side(test: str, side: str) -> str:
    """The id of one side of a file: side B of `x.sph` is `x-b.sph`."""
    return re.sub(f"({_EXTENSION})?$", rf"-{side}\1", test, count=1)


def _is_value(word: str) -> bool:
    return word.lower() in LABELS or is_number(word.replace(",", "."))


def _fields(line: str, separator: str) -> list[str]:
    if separator == BLANKS:
        return line.split()
    row = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in row]


def _separator(line: str, text: str) -> str:
    """The separator of a list whose first line is a trial. An id may contain a comma, and a path may contain spaces."""
    words = line.split()
    is_punctuated = any(word[0] in ",;" or word[-1] in ",;" for word in words)
    if len(words) < 3 or is_punctuated or not (_is_value(words[0]) or _is_value(words[2])):
        for separator in ";,":
            fields = _fields(line, separator)
            has_value = len(fields) > 2 and any(map(_is_value, fields))
            are_paths = all(re.search(f"{_EXTENSION}$", cell) for cell in fields)
            if len(fields) > 1 and (has_value or are_paths or all(len(cell.split()) < 2 for cell in fields)):
                return separator
    if re.search(r'(^|\s)"[^"]*"(\s|$)', line):
        return "\t" if "\t" in line else " "
    has_paths_between_tabs = re.search(rf"{_EXTENSION}\t|\t.*{_EXTENSION}$", line)
    return "\t" if has_paths_between_tabs and re.search(rf"(?m) (?<=\S )[^\t\n ]+{_EXTENSION}(\t|$)", text) else BLANKS


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _candidates(names: Sequence[str]) -> dict[str, list[int]]:
    """The columns whose names best fit each role."""
    plain = [_plain(name) for name in names]
    found: dict[str, list[int]] = {}
    for role, patterns in _NAMES.items():
        for pattern in patterns:
            if matches := [i for i, name in enumerate(plain) if re.fullmatch(pattern, name)]:
                found.setdefault(role, matches)
    return found


def _header(line: str, below: str, where: str) -> ListFormat | None:
    """Read a line as a header, unless it could be a trial: `utt1 utt2 target` is one."""
    for separator in "\t", ";", ",", " " if '"' in line else BLANKS:
        names = _fields(line.removeprefix("#"), separator)
        found, words = _candidates(names), {name.lower().strip(',;" ') for name in names}
        if any(map(_is_value, words - {"target"})):
            continue
        has_values = "label" in found or "score" in found
        has_plain_ids = {"model", "test"} <= found.keys() and not names[found["model"][0]].endswith("1")
        if "target" in map(_plain, names) and not (has_plain_ids and separator in (";", ",")):
            labels_below = {word.lower() for word in _fields(below, separator)} & set(LABELS)
            if not {"model", "test"} <= found.keys() or not labels_below or labels_below & set(LABEL_WORDS):
                continue
        # Beside a label or a score, two columns of any names are the model and the test.
        unknown = [i for i, name in enumerate(names) if name and not any(i in taken for taken in found.values())]
        lacking = [role for role in ("model", "test") if role not in found]
        if has_values and len(unknown) == len(lacking) and "side" not in found:
            found |= {role: [i] for role, i in zip(lacking, unknown, strict=True)}
        elif lacking or not (has_values or has_plain_ids):
            continue
        for role, columns in found.items():
            if len(columns) > 1:
                first, second = (names[i] for i in columns[:2])
                raise InputError(f"{where}: either '{first}' or '{second}' could be the {role}; rename one of them")
        return ListFormat(separator, names, {role: columns[0] for role, columns in found.items()})
    return None


def _could_be_trial(line: str, header: ListFormat) -> bool:
    """Whether a line is more than a title: it fits under the header, or is a trial as Kaldi writes one."""
    cells = _fields(line, header.separator) + [""] * len(header.names)
    values = [cells[header.roles[role]] for role in header.roles.keys() & {"label", "score"}]
    fits = cells[header.roles["model"]] and cells[header.roles["test"]] and (not values or any(map(_is_value, values)))
    words = re.findall(r"[^\s,;]+", line.lower())
    is_kaldis = len(words) == 3 and (words[2] in LABEL_WORDS or is_decimal(words[2]))
    return bool(fits or is_kaldis) and not line.startswith("#")


def detect_format(text: str, name: object, first_number: int) -> ListFormat:
    """Examine the start of a list, whose first line is not blank and has the number `first_number`.

    The header is the last before any trial, since a title such as `Speaker verification scores` can pass for one.
    """
    lines = text.split("\n", _LINES_EXAMINED)[:_LINES_EXAMINED]
    found = None
    for row, line in enumerate(lines):
        if found and _could_be_trial(line, found):
            break
        where = f"{name}:{first_number + row}"
        if not (header := _header(line, next(filter(str.strip, lines[row + 1 :]), ""), where)):
            continue
        if not any(_could_be_trial(above, header) for above in lines[:row]):
            found = replace(header, header_lines=row + 1)
        elif header.roles.keys() & {"label", "score"}:
            raise InputError(f"{where}: a line above this header looks like a trial; move it below, or remove it")
    return found or ListFormat(_separator(lines[0], text))
