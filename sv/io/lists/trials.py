"""Trial lists: Kaldi's `model test [label [flag ...]]`, VoxCeleb's `1|0 model test`, or columns under a header."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from sv.arrays import BoolArray, IntArray
from sv.errors import InputError, examples
from sv.io.lists.columns import Column, Sheet, read_sheet
from sv.io.lists.list_format import LABEL_WORDS, LABELS, SIDES, TARGET_LABELS, is_decimal, is_number, with_side
from sv.io.streams import Name, open_output

log = logging.getLogger(__name__)

NONTARGET_FLAGS = ("known", "unknown")
MAX_FLAGS = 100
MAX_CONDITION_VALUES = 20  # A column with more than this holds ids or measurements.
LINES_PER_WRITE = 1 << 13


@dataclass(frozen=True, eq=False)
class Trials:
    """Pairs of ids. Each array has one element for each trial; `flags` has one for each word after the labels."""

    models: list[str]
    tests: list[str]
    model_index: IntArray
    test_index: IntArray
    is_target: BoolArray | None = None
    flags: dict[str, BoolArray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.model_index)

    def select(self, mask: BoolArray) -> "Trials":
        """Some of the trials, without the ids that they no longer use."""
        models, model_index = _drop_unused(self.models, self.model_index[mask])
        tests, test_index = _drop_unused(self.tests, self.test_index[mask])
        is_target = None if self.is_target is None else self.is_target[mask]
        flags = {word: flagged[mask] for word, flagged in self.flags.items()}
        return Trials(models, tests, model_index, test_index, is_target, flags)

    def pairs(self, mask: BoolArray) -> Iterator[str]:
        """`model test` of some of the trials."""
        return (f"{self.models[self.model_index[i]]} {self.tests[self.test_index[i]]}" for i in np.flatnonzero(mask))


def _drop_unused(ids: list[str], index: IntArray) -> tuple[list[str], IntArray]:
    used = np.bincount(index, minlength=len(ids)) > 0
    return [ids[i] for i in np.flatnonzero(used)], (used.cumsum(dtype=np.int32) - 1)[index]


def pairs_of(sheet: Sheet, roles: dict[str, int]) -> Trials:
    """The model and test of every row. If any test is on side B, the id of each test says which side it is."""
    models, model_index = sheet.ids(sheet.columns[roles["model"]])
    tests, test_index = sheet.ids(sheet.columns[roles["test"]])
    channels = (column for name, column in sheet.named_columns().items() if name == "channel")
    sides = sheet.columns[roles["side"]] if "side" in roles else next((c for c in channels if c.is_all(SIDES)), None)
    if sides is not None:
        sheet.require(sides.among(SIDES), "a or b as the side")
        if (is_second := sides.among(SIDES[1:])).any():
            both = [with_side(test, side) for test in tests for side in SIDES]
            tests, test_index = _drop_unused(both, 2 * test_index + is_second)
    return Trials(models, tests, model_index, test_index)


def repeated_rows(trials: Trials) -> tuple[IntArray, IntArray]:
    """The rows whose pair is on an earlier row, in order, and the first row of each of those pairs."""
    keys = trials.model_index.astype(np.int64) * len(trials.tests) + trials.test_index
    none = keys[:0]
    if (keys[1:] > keys[:-1]).all():
        return none, none
    keys = keys.astype(np.min_scalar_type(keys.max()))
    ordered = np.sort(keys)
    rows = np.flatnonzero(np.isin(keys, twice)) if len(twice := ordered[1:][ordered[1:] == ordered[:-1]]) else none
    _, first, pair = np.unique(keys[rows], return_index=True, return_inverse=True)
    originals = rows[first][pair]
    return rows[rows != originals], originals[rows != originals]


def refuse_conflicts(sheet: Sheet, trials: Trials, repeats: IntArray, differs: BoolArray, what: str) -> None:
    """Refuse the first of the repeated rows that differs from its original."""
    if differs.any():
        row = repeats[differs.argmax()]
        pair = f"{trials.models[trials.model_index[row]]} {trials.tests[trials.test_index[row]]}"
        raise InputError(f"{sheet.place(row)}: duplicate trial '{pair}', with another {what}; remove the wrong line")


def without_rows(trials: Trials, rows: IntArray) -> Trials:
    kept = np.ones(len(trials), bool)
    kept[rows] = False
    return trials.select(kept)


def _label_comes_first(sheet: Sheet) -> bool:
    first, _, third = sheet.columns[:3]
    if is_decimal(first[0]) and third[0].lower() not in LABELS:
        raise InputError(f"{sheet.place(0)}: this looks like a list of scores; give the trials first")
    if third.has_any(LABEL_WORDS) or not first.has_any(LABELS):
        return False
    leading, trailing = first.among(LABELS), third.among(LABELS)
    if leading.all() and trailing.all() and not first.has_any(LABEL_WORDS):
        raise InputError(f"{sheet.name}: the first or the third field could be the label; add a header that names them")
    return bool(leading.sum() >= trailing.sum())


def _roles_by_content(sheet: Sheet) -> dict[str, int]:
    """Which column is which in a list without a header. The columns after these hold flags."""
    columns = sheet.columns
    has_test = columns[1].where(bool) if columns[1:] else np.array([False])
    sheet.require(has_test, "'model test [target|nontarget]' on every line, with one kind of separator")
    if len(columns) == 2:
        sheet.require(np.array([not columns[1].is_all(LABEL_WORDS)]), "two ids before the label")
        return {"model": 0, "test": 1}
    labelled = bool(columns[2][0])
    third, fourth = columns[2][0].lower(), columns[3][0].lower() if columns[3:] else ""
    roles = {"model": 0, "test": 1, "label": 2}
    if fourth in LABEL_WORDS and third not in LABEL_WORDS and is_number(third):
        return roles | {"score": 2, "label": 3}
    if fourth in LABELS and (is_decimal(third) or third in SIDES):
        return roles | {"side" if third in SIDES else "score": 2, "label": 3}
    like_first = f"two ids and {'a' if labelled else 'no'} label, as on the first line"
    sheet.require(columns[2].where(bool) == labelled, like_first)
    if _label_comes_first(sheet):
        roles = {"label": 0, "model": 1, "test": 2}
    has_scores = is_number(fourth) and columns[3].contains(r"\.") and not np.isnan(columns[3].numbers()).any()
    return roles | {"score": 3} if has_scores else roles


def _roles_by_name(sheet: Sheet) -> dict[str, int]:
    """A column that says target and nontarget holds the labels, whatever its name."""
    roles = sheet.format.roles
    others = (
        i for i, column in enumerate(sheet.columns) if i not in roles.values() and column[0].lower() in LABEL_WORDS
    )
    return roles if "label" in roles or (label := next(others, None)) is None else roles | {"label": label}


def _listed_flags(sheet: Sheet, columns: list[Column]) -> dict[str, BoolArray]:
    """Each word in these columns is a flag."""
    words = dict.fromkeys(_flag(word) for column in columns for word in column.words if word)
    if len(words) > MAX_FLAGS:
        raise InputError(f"{sheet.name}: more than {MAX_FLAGS} different words follow the labels; keep only flags")
    flags = {word: np.zeros(sheet.rows, bool) for word in words}
    for column in columns:
        for number, word in enumerate(column.words):
            if word:
                flags[_flag(word)] |= column.index == number
    return flags


def _flag(word: str) -> str:
    return re.sub(r"\s", "_", word.lower())


def _conditions(sheet: Sheet, roles: dict[str, int]) -> dict[str, BoolArray]:
    """A flag such as `gender=male` for each value of each other named column that divides the trials."""
    flags: dict[str, BoolArray] = {}
    taken = [sheet.columns[i] for i in roles.values()]
    for name, column in sheet.named_columns().items():
        if column in taken:
            continue
        values = {_flag(word) for word in column.words}
        if values - {""} <= set(NONTARGET_FLAGS):
            flags |= _listed_flags(sheet, [column])
        elif len(values) > min(MAX_CONDITION_VALUES, MAX_FLAGS - len(NONTARGET_FLAGS) - len(flags)):
            log.info("%s: the column %s has too many values, %d, to be a condition", sheet.name, name, len(values))
        elif len(values) > 1:
            flags |= {f"{_flag(name)}={word}": flag for word, flag in _listed_flags(sheet, [column]).items()}
    return flags


def _without_repeats(sheet: Sheet, trials: Trials) -> Trials:
    """Keep the first row of each pair. It gets the flags of all, since lists of conditions are often joined."""
    repeats, originals = repeated_rows(trials)
    if not len(repeats):
        return trials
    if trials.is_target is not None:
        refuse_conflicts(sheet, trials, repeats, trials.is_target[repeats] != trials.is_target[originals], "label")
    for word, flag in trials.flags.items():
        if sheet.format.names:
            refuse_conflicts(sheet, trials, repeats, flag[repeats] != flag[originals], word.partition("=")[0])
        flag[originals[flag[repeats]]] = True
    log.warning("%s: %d lines repeat an earlier trial, which counts once", sheet.name, len(repeats))
    return without_rows(trials, repeats)


def read_trials(name: Name) -> Trials:
    """Read any of the layouts. Labels and flags may be in any letter case; flags come back in lower case."""
    sheet = read_sheet(name, "trials")
    roles = _roles_by_name(sheet) if sheet.format.names else _roles_by_content(sheet)
    is_target = None
    if "label" in roles:
        labels = sheet.columns[roles["label"]]
        # Under a header there is no doubt which column this is, so more spellings are safe.
        yes, no = (("1.0", "yes", "y"), ("0.0", "no", "n")) if sheet.format.names else ((), ())
        expected = f"1 or 0, or target or nontarget, in field {roles['label'] + 1}"
        sheet.require(labels.among(LABELS + yes + no), expected, labels)
        is_target = labels.among(TARGET_LABELS + yes)
    flags = _conditions(sheet, roles) if sheet.format.names else _listed_flags(sheet, sheet.columns[len(roles) :])
    return _without_repeats(sheet, replace(pairs_of(sheet, roles), is_target=is_target, flags=flags))


def read_labelled_trials(name: Name) -> tuple[Trials, BoolArray]:
    """Trials that can be evaluated, and which are targets."""
    trials = read_trials(name)
    if trials.is_target is None:
        raise InputError(
            f"{name}: the trials have no labels; add target or nontarget, in a column named label if they have a header"
        )
    if trials.is_target.all() or not trials.is_target.any():
        absent = "nontarget" if trials.is_target[0] else "target"
        raise InputError(f"{name}: no {absent} among the {len(trials)} trials; error rates need both classes")
    return trials, trials.is_target


def write_trials(name: Name, trials: Trials) -> None:
    """Write in Kaldi's order. Flags follow a label, so unlabelled trials are written without them."""
    fields = [(trials.models, trials.model_index), ([f" {test}" for test in trials.tests], trials.test_index)]
    if trials.is_target is not None:
        fields.append(([" nontarget", " target"], trials.is_target.astype(np.uint8)))
        fields += [(["", f" {word}"], flagged.astype(np.uint8)) for word, flagged in trials.flags.items()]
    columns = [(np.array(words, object), index) for words, index in fields]
    with open_output(name) as stream:
        for start in range(0, len(trials), LINES_PER_WRITE):
            parts = [words[index[start : start + LINES_PER_WRITE]].tolist() for words, index in columns]
            stream.write("\n".join(map("".join, zip(*parts, strict=True))).encode() + b"\n")


def known_nontargets(trials: Trials, name: Name) -> BoolArray | None:
    """Which trials are flagged as non-targets of an enrolled speaker; None if no non-target has such a flag."""
    assert trials.is_target is not None
    nontarget = ~trials.is_target
    known, unknown = (trials.flags.get(word, False) & nontarget for word in NONTARGET_FLAGS)
    if not (known | unknown).any():
        return None
    if (unclear := nontarget & (known == unknown)).any():
        raise InputError(
            f"{name}: flag every non-target as either known or unknown, or none; "
            f"{unclear.sum()} have neither flag or both: {examples(trials.pairs(unclear))}"
        )
    return known
