"""The results as text: a table for the terminal, and tab-separated values."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

from sv.evaluation.summary import Estimate, Metrics, Summary
from sv.evaluation.systems import in_order

_TERMINAL_WIDTH = 100
_RESULTS = (
    "test_set system eer eer_low eer_high min_cprimary min_cprimary_low min_cprimary_high min_dcf act_cprimary "
    "cllr min_cllr p_known trials targets skipped_trials label"
)
_CLAIMS = (
    "test_set claim system baseline eer_difference eer_low eer_high eer_verdict "
    "min_cprimary_difference min_cprimary_low min_cprimary_high min_cprimary_verdict label"
)


def number(value: float, digits: int, sign: str = "") -> str:
    return "-" if math.isnan(value) else f"{round(value, digits) + 0.0:{sign}.{digits}f}"


def _column(summary: Summary, systems: list[str]) -> list[str]:
    metrics = (summary.metrics.get(system, Metrics()) for system in systems)
    pairs = [("EER %", "DCF"), *((number(m.eer.value, 2), number(m.min_cprimary.value, 3)) for m in metrics)]
    cells = [summary.name, *(f"{eer:>5} {cost:>6}" for eer, cost in pairs)]
    return [cell.rjust(3 + max(map(len, cells))) for cell in cells]


def terminal_table(summaries: Sequence[Summary], label: str, notes: Sequence[str]) -> list[str]:
    """Systems by test sets, in as many blocks as the width needs."""
    measured = [summary for summary in summaries if not summary.obstacle]
    systems = in_order(system for summary in measured for system in summary.metrics)
    names = [f"[{label}]" * bool(label), "system", *systems]
    blocks: list[list[str]] = []
    for summary in measured:
        column = _column(summary, systems)
        if not blocks or len(blocks[-1][0] + column[0]) > _TERMINAL_WIDTH:
            blocks.append([name.ljust(max(map(len, names))) for name in names])
        blocks[-1] = [line + cell for line, cell in zip(blocks[-1], column, strict=True)]
    lines = [line for block in blocks for line in [*block, ""]]
    lines += ["EER is on the ROC convex hull; DCF is SRE12's minimum C_primary."] * bool(measured)
    sets_of: dict[str, list[str]] = {}
    for summary in summaries:
        for remark in summary.remarks():
            sets_of.setdefault(remark, []).append(summary.name)
    return [*lines, *(f"{', '.join(sets)}: {remark}." for remark, sets in sets_of.items()), *notes]


def _field(value: object) -> str:
    if isinstance(value, float):
        return "NA" if math.isnan(value) else number(value, 4)
    text = " ".join(str(value).split()) or "NA"
    return "'" * text.startswith(("=", "+", "-", "@")) + text  # A spreadsheet would run it as a formula.


def _tsv(header: str, rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows([header.split(), *(map(_field, r) for r in rows)])
    return text.getvalue()


def _spread(estimate: Estimate) -> tuple[float, float, float]:
    return estimate.value, estimate.low, estimate.high


def results_tsv(summaries: Sequence[Summary], label: str) -> str:
    rows = []
    for summary in summaries:
        counts = summary.p_known, summary.trials, summary.targets, summary.skipped
        for system, m in summary.metrics.items():
            values = *_spread(m.eer), *_spread(m.min_cprimary), m.min_dcf, m.act_cprimary, m.cllr, m.min_cllr
            rows.append((summary.name, system, *values, *counts, label))
    return _tsv(_RESULTS, rows)


def claims_tsv(summaries: Sequence[Summary], label: str) -> str:
    rows = []
    for summary in summaries:
        for claim in summary.claims:
            findings = [value for by in (claim.eer, claim.min_cprimary) for value in (*_spread(by), by.verdict)]
            rows.append((summary.name, claim.words, claim.system, claim.baseline, *findings, label))
    return _tsv(_CLAIMS, rows)
