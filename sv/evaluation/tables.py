"""The results as text: tables for the terminal, and tab-separated values."""

import csv
import io
import math
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple

from sv.evaluation.intervals import Estimate
from sv.evaluation.summary import Claim, Metrics, Summary
from sv.evaluation.systems import Catalogue

_TERMINAL_WIDTH = 100
_RESULTS = (
    "test_set system eer eer_low eer_high min_cprimary min_cprimary_low min_cprimary_high min_dcf act_cprimary "
    "cllr min_cllr p_known trials targets skipped_trials label act_dcf misses false_alarms knows_others about"
)
_CLAIMS = (
    "test_set claim system baseline eer_difference eer_low eer_high eer_verdict "
    "min_cprimary_difference min_cprimary_low min_cprimary_high min_cprimary_verdict label"
)


def number(value: float, digits: int, sign: str = "") -> str:
    return "-" if math.isnan(value) else f"{round(value, digits) + 0.0:{sign}.{digits}f}"


def _errors(metrics: Metrics) -> str:
    return f"{number(metrics.eer.value, 2):>5} {number(metrics.min_cprimary.value, 3):>6}"


def _decisions(metrics: Metrics) -> str:
    return f"{number(metrics.misses, 2):>6} {number(metrics.false_alarms, 3):>6} {number(metrics.act_dcf, 3):>6}"


def _blocks(first: Sequence[str], columns: Iterable[Sequence[str]]) -> list[list[str]]:
    """The columns side by side, in as many blocks as the width needs. Each block repeats the first column."""
    blocks: list[list[str]] = []
    for cells in columns:
        column = [cell.rjust(3 + max(map(len, cells))) for cell in cells]
        if not blocks or len(blocks[-1][0] + column[0]) > _TERMINAL_WIDTH:
            blocks.append([name.ljust(max(map(len, first))) for name in first])
        blocks[-1] = [line + cell for line, cell in zip(blocks[-1], column, strict=True)]
    return blocks


def _grid(
    measured: Sequence[Summary],
    systems: Sequence[str],
    label: str,
    heading: str = "EER %    DCF",
    cell: Callable[[Metrics], str] = _errors,
    sets_down: bool = False,
) -> list[list[str]]:
    """Systems down and test sets across, or the other way round."""
    cells = [[cell(summary.metrics.get(system, Metrics())) for system in systems] for summary in measured]
    sets, corner = [summary.name for summary in measured], f"[{label}]" if label else ""
    if sets_down:
        columns = ([system, heading, *(row[i] for row in cells)] for i, system in enumerate(systems))
        return _blocks([corner, "test set", *sets], columns)
    return _blocks([corner, "system", *systems], ([n, heading, *row] for n, row in zip(sets, cells, strict=True)))


def _joined(blocks: Iterable[Sequence[str]]) -> list[str]:
    return [line for block in blocks for line in [*block, ""]]


def _footnotes(summaries: Sequence[Summary], shown: Sequence[str], catalogue: Catalogue) -> list[str]:
    lines = ["EER is on the ROC convex hull; DCF is SRE12's minimum C_primary."] if shown else []
    if knowing := [system for system in shown if catalogue[system].knows_others]:
        words = f"Helped by knowing the other enrolled speakers: {', '.join(knowing)}."
        lines += textwrap.wrap(words, _TERMINAL_WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    sets_of: dict[str, list[str]] = {}
    for summary in summaries:
        for remark in summary.remarks():
            sets_of.setdefault(remark, []).append(summary.name)
    return [*lines, *(f"{', '.join(sets)}: {remark}." for remark, sets in sets_of.items())]


def _measured(summaries: Sequence[Summary], catalogue: Catalogue) -> tuple[list[Summary], list[str]]:
    """The test sets that have metrics, and their systems."""
    measured = [summary for summary in summaries if not summary.obstacle]
    return measured, catalogue.in_order(system for summary in measured for system in summary.metrics)


def _difference(estimate: Estimate, digits: int) -> str:
    value, low, high = (number(x, digits, "+") for x in astuple(estimate))
    return value if math.isnan(estimate.low) else f"{value} ({low} to {high})"


def _comparisons(summary: Summary) -> list[list[str]]:
    claims = summary.comparisons
    names = [f"{summary.name}: differences, with 95 % intervals", *(f"{c.system} - {c.baseline}" for c in claims)]
    eers, costs = [_difference(c.eer, 2) for c in claims], [_difference(c.min_cprimary, 3) for c in claims]
    return _blocks(names, [["EER, points", *eers], ["DCF", *costs]])


def terminal_table(summaries: Sequence[Summary], catalogue: Catalogue, label: str, notes: Sequence[str]) -> list[str]:
    """Every system on every test set, then the default decision, any comparisons, and what each system is."""
    measured, systems = _measured(summaries, catalogue)
    lines = [*_joined(_grid(measured, systems, label)), *_footnotes(summaries, systems, catalogue), *notes, ""]
    if calibrated := [system for system in systems if catalogue[system].calibrated]:
        lines += ["At the default decision, an LLR of ln 99: misses, false alarms, and the actual DCF at prior 0.01."]
        lines += _joined(_grid(measured, calibrated, label, "Miss %   FA %   Cost", _decisions))
    lines += _joined(block for summary in measured if summary.comparisons for block in _comparisons(summary))
    return [*lines, *(f"{system}: {catalogue[system].about}" for system in systems)]


def short_table(summaries: Sequence[Summary], catalogue: Catalogue, label: str, notes: Sequence[str]) -> list[str]:
    """The chief systems on the whole test sets, for the end of a recipe. Many test sets go down instead of across."""
    whole = [summary for summary in summaries if "/" not in summary.name]
    measured, systems = _measured(whole, catalogue)
    shown = [system for system in systems if catalogue[system].detail <= 1]
    if len(blocks := _grid(measured, shown, label)) > 1:
        shown = [system for system in shown if catalogue[system].detail == 0] or shown
        blocks = _grid(measured, shown, label, sets_down=True)
    decision = []
    if measured and (main := measured[0].metrics.get(catalogue.main)) and catalogue[catalogue.main].calibrated:
        rates = f"misses {number(main.misses, 1)} % of targets and accepts {number(main.false_alarms, 2)} % of others"
        decision = [f"At its default threshold on {measured[0].name}, {catalogue.main} {rates}."]
    return [*_joined(blocks), *decision, *_footnotes(whole, shown, catalogue), *notes]


def _field(value: object) -> str:
    if isinstance(value, float):
        return "NA" if math.isnan(value) else number(value, 4)
    text = " ".join(str(value).split()) or "NA"
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text  # A spreadsheet would run it as a formula.


def _tsv(header: str, rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows([header.split(), *(map(_field, r) for r in rows)])
    return text.getvalue()


def results_tsv(summaries: Sequence[Summary], catalogue: Catalogue, label: str) -> str:
    rows = []
    for summary in summaries:
        counts = summary.p_known, summary.trials, summary.targets, summary.skipped
        for system, m in summary.metrics.items():
            values = *astuple(m.eer), *astuple(m.min_cprimary), m.min_dcf, m.act_cprimary, m.cllr, m.min_cllr
            info, decisions = catalogue[system], (m.act_dcf, m.misses, m.false_alarms)
            knows = "" if info.knows_others is None else str(info.knows_others).lower()
            rows.append((summary.name, system, *values, *counts, label, *decisions, knows, info.about))
    return _tsv(_RESULTS, rows)


def claims_tsv(claims_by_set: Mapping[str, Sequence[Claim]], label: str) -> str:
    rows = []
    for name, claims in claims_by_set.items():
        for claim in claims:
            findings = [value for by in (claim.eer, claim.min_cprimary) for value in (*astuple(by), by.verdict)]
            rows.append((name, claim.words, claim.system, claim.baseline, *findings, label))
    return _tsv(_CLAIMS, rows)
