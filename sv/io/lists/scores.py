"""Score lists: Kaldi's `model test score`, the layouts of other toolkits, or columns under a header."""

import numpy as np

from sv.arrays import BoolArray, FloatArray, IntArray
from sv.errors import InputError, examples
from sv.io.lists.columns import Column, Sheet, read_sheet
from sv.io.lists.list_format import DECIMAL, LABELS, SIDES, is_decimal, is_number
from sv.io.lists.matrix_scores import is_matrix_name, read_score_matrix, write_score_matrix
from sv.io.lists.trials import LINES_PER_WRITE, Trials, pairs_of, refuse_conflicts, repeated_rows, without_rows
from sv.io.streams import Name, open_output
from sv.io.text import canonical

MAX_SCORE = 1e100  # Sums of scores this large still cannot overflow.
_REPEAT_TOLERANCE = 1e-5  # A pair that is scored twice in single precision can differ by this much.
# The layouts of a list without a header. A label that ends the line may be absent, and no label is used.
_LAYOUTS = [
    ("model", "test", "score", "label"),
    ("score", "model", "test", "label"),
    ("model", "test", "label", "score"),
    ("label", "model", "test", "score"),
    ("model", "test", "side", "score"),
]
_CHOICES = {"label": LABELS, "side": SIDES}
_NOT_THOUSANDS = r"^[-+]?0,|,([0-9]{1,2}|[0-9]{4,})$"
Roles = dict[str, int]


def _numbers(sheet: Sheet, column: Column) -> FloatArray:
    """Spreadsheets that separate fields with semicolons write decimal commas, and so may those that use tabs."""
    if sheet.format.separator == ";":
        has_commas = column.contains(",")
    else:
        has_commas = "," in column[0] and column.contains(_NOT_THOUSANDS)
    return column.numbers("," if has_commas else ".")


def _choices(roles: Roles, role: str) -> tuple[str, ...]:
    return (*_CHOICES[role], "") if roles[role] == 3 else _CHOICES[role]


def _fits_first_row(sheet: Sheet, roles: Roles) -> bool:
    cells = [column[0].lower() for column in sheet.columns] + [""] * 3
    words_fit = all(cells[roles[role]] in _choices(roles, role) for role in roles.keys() & _CHOICES.keys())
    return words_fit and is_number(cells[roles["score"]].replace(",", "."))


def _fits_every_row(sheet: Sheet, roles: Roles) -> bool:
    words_fit = all(sheet.columns[roles[role]].is_all(_choices(roles, role)) for role in roles.keys() & _CHOICES.keys())
    return words_fit and not np.isnan(_numbers(sheet, sheet.columns[roles["score"]])).any()


def _roles_by_content(sheet: Sheet) -> Roles:
    """Which column is which. Ids may be numbers too, but only scores have a decimal point or a sign."""
    width = len(sheet.columns)
    for column in sheet.columns[4:]:
        sheet.require(column.among([""]), "'model test score' and at most a label, or a header that names the columns")
    layouts = [{role: i for i, role in enumerate(layout[:width])} for layout in _LAYOUTS]
    layouts = [roles for roles in layouts if {"model", "test", "score"} <= roles.keys()]
    if not (layouts := [roles for roles in layouts if _fits_first_row(sheet, roles)]):
        sheet.require(np.array([False]), "'model test score', or a header that names those columns")
    decimal = [roles for roles in layouts if sheet.columns[roles["score"]].contains(DECIMAL)]
    layouts = decimal or layouts
    if len(layouts) > 1:
        layouts = [roles for roles in layouts if _fits_every_row(sheet, roles)] or layouts[:1]
    if not decimal:  # Whole numbers are read in Kaldi's order, unless they could as well be the labels.
        _refuse_doubtful_whole_numbers(sheet, layouts[0])
        layouts = layouts[: 2 if [roles.get("label") for roles in layouts[:2]] == [3, 2] else 1]
    first, *others = layouts
    if others:
        orders = " or ".join(f"'{' '.join(roles)}'" for roles in (first, others[0]))
        raise InputError(f"{sheet.name}: the fields could be {orders}; add a header that names them")
    return first


def _refuse_doubtful_whole_numbers(sheet: Sheet, roles: Roles) -> None:
    """`1 a b` is a VoxCeleb trial, and `a,b,0,7` may have a decimal comma."""
    if roles["score"] == 0 and sheet.columns[0].is_all(("0", "1")):
        raise InputError(f"{sheet.name}: these look like trials with the label first; if not, add a header")
    if sheet.format.separator == "," and sheet.columns[3:] and all(is_number(c[0]) for c in sheet.columns[2:]):
        raise InputError(
            f"{sheet.place(0)}: the last two fields could be one number; write scores with a decimal point"
        )


def read_scores(name: Name) -> tuple[Trials, FloatArray]:
    """Read any of the layouts. A pair that is repeated with the same score is kept once."""
    if is_matrix_name(name):
        return read_score_matrix(name)
    sheet = read_sheet(name, "scores")
    roles = sheet.format.roles or _roles_by_content(sheet)
    if "score" not in roles:
        raise InputError(f"{name}: no column is named score or LLR; the header has {examples(sheet.format.names, 10)}")
    scores = _numbers(sheet, sheet.columns[roles["score"]])
    sheet.require(np.abs(scores) <= MAX_SCORE, f"a finite score such as -1.5 in field {roles['score'] + 1}")
    if "label" in roles and not sheet.format.names:
        labels = sheet.columns[roles["label"]]
        sheet.require(labels.among(_choices(roles, "label")), f"target or nontarget in field {roles['label'] + 1}")
    trials = pairs_of(sheet, roles)
    repeats, originals = repeated_rows(trials)
    if not len(repeats):
        return trials, scores
    agrees = np.isclose(scores[repeats], scores[originals], rtol=_REPEAT_TOLERANCE, atol=_REPEAT_TOLERANCE / 10)
    refuse_conflicts(sheet, trials, repeats, ~agrees, "score")
    return without_rows(trials, repeats), np.delete(scores, repeats)


def _nine_digits(scores: FloatArray) -> FloatArray:
    """Round, so that a score's shortest text has at most nine digits. One below 1e-14 or over 1e9 may have more."""
    scale = 10 ** (8 - np.floor(np.log10(np.abs(scores, dtype=np.float64).clip(min=1e-290))))
    return np.asarray(np.round(scores * scale) / scale)


def write_scores(name: Name, trials: Trials, scores: FloatArray) -> None:
    """Write nine digits, which is all that a float32 holds."""
    largest = np.finfo(np.float32).max if is_matrix_name(name) else np.float64(MAX_SCORE)
    if (bad := ~(np.abs(scores) <= largest)).any():
        raise InputError(f"{name}: {bad.sum()} scores would not be finite: {examples(trials.pairs(bad))}")
    if is_matrix_name(name):
        write_score_matrix(name, trials, scores)
        return
    import pyarrow as pa
    import pyarrow.compute as pc

    models, tests = (pa.array([f"{key} " for key in ids], pa.string()) for ids in (trials.models, trials.tests))
    with open_output(name) as stream:
        if any(map(is_decimal, trials.models)):  # Such ids could be taken for scores that come first.
            stream.write(b"model test score\n")
        for start in range(0, len(trials), LINES_PER_WRITE):
            part = slice(start, start + LINES_PER_WRITE)
            ids = models.take(trials.model_index[part]), tests.take(trials.test_index[part])
            lines = pc.binary_join_element_wise(*ids, pa.array(_nine_digits(scores[part])).cast("string"), "\n", "")
            stream.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])


def _positions(ids: list[str], among: list[str]) -> IntArray:
    if ids == among:
        return np.arange(len(ids), dtype=np.int32)
    position = {canonical(key): i for i, key in enumerate(among)}
    return np.array([position.get(canonical(key), len(among)) for key in ids], np.int32)


def match_scores(trials: Trials, name: Name) -> FloatArray:
    """The score of each trial, found by its ids; NaN where there is none. Scores of other pairs are passed over."""
    return match_pairs(trials, *read_scores(name))


def match_pairs(trials: Trials, scored: Trials, scores: FloatArray) -> FloatArray:
    """As `match_scores`, for a list that has been read."""
    models = _positions(trials.models, scored.models)[trials.model_index]
    tests = _positions(trials.tests, scored.tests)[trials.test_index]
    if np.array_equal(models, scored.model_index) and np.array_equal(tests, scored.test_index):
        return scores
    from scipy.sparse import csr_array

    shape = len(scored.models) + 1, len(scored.tests) + 1  # The last row and column, for absent ids, stay empty.
    rows = csr_array((np.arange(1, len(scored) + 1, dtype=np.int32), (scored.model_index, scored.test_index)), shape)
    matched: FloatArray = np.r_[np.nan, scores][rows[models, tests]]
    return matched


def refuse_missing(trials: Trials, missing: BoolArray, name: Name) -> None:
    if missing.any():
        pairs = examples(f"'{pair}'" for pair in trials.pairs(missing))
        raise InputError(f"{name}: no score for {missing.sum()} of {len(trials)} trials: {pairs}")


def join_scores(trials: Trials, name: Name) -> FloatArray:
    """The score of each trial, found by its ids. A missing one is an error."""
    scores = match_scores(trials, name)
    refuse_missing(trials, np.isnan(scores), name)
    return scores
