"""The report as one HTML page that needs no other file and no script."""

import base64
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from importlib.resources import files
from itertools import groupby
from typing import TypeVar
from xml.etree.ElementTree import Element, tostring

import numpy as np

from sv.evaluation.bootstrap import MIN_SPEAKERS, REPLICATES
from sv.evaluation.intervals import Estimate
from sv.evaluation.summary import HISTOGRAM_BINS, Claim, Histogram, Metrics, Summary
from sv.evaluation.systems import Catalogue, titled
from sv.evaluation.tables import number

Content = Element | str
T = TypeVar("T")
_MAX_SKIPPED_ROWS = 500
_SETS_PER_TABLE = 3
_ABOUT_RESULTS = (
    "Lower is better. The lowest is marked among systems with the same knowledge, however small its lead. "
    "EER is taken on the ROC convex hull, and DCF is SRE12's minimum C_primary. "
    f"Small figures are 95\u00a0% intervals from {REPLICATES:,} draws of the speakers; "
    f"they need at least {MIN_SPEAKERS} speakers with target trials."
)
_ABOUT_CLAIMS = (
    "Each figure is the first system's error less the second's, with both measured on the same draws of speakers. "
    "A claim held if its whole 95\u00a0% interval is below zero. No clear difference means that these speakers "
    "do not settle it, not that the systems are equal."
)
_KNOWLEDGE = {
    False: "Each speaker is scored alone",
    True: "These also know the other enrolled speakers",
    None: "What these know is not recorded, so none is marked",
}
_ABOUT_COSTS = (
    "The default decision accepts an LLR of ln\u00a099 or more, and the actual DCF is its cost at prior 0.01. "
    "Those, the actual C_primary and Cllr are given only for calibrated systems. Cllr leaves out skipped trials."
)
_ABOUT_PLOTS = "DET curves pool all non-targets. An operating point beyond an axis is drawn on the edge."


@dataclass(frozen=True)
class Run:
    """What lies behind the scores."""

    label: str
    notes: list[str]
    skipped: dict[str, dict[str, str]]  # By data set, each utterance's reason.
    settings: dict[str, str]
    configs: dict[str, str]
    versions: dict[str, str]


def _tag(name: str, *children: Content, **attributes: str) -> Element:
    """An element. Strings among its children are text, whatever they hold. `kind` is its class."""
    element = Element(name, {"class" if key == "kind" else key: value for key, value in attributes.items()})
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + child
        else:
            element.text = (element.text or "") + child
    return element


def _table(
    label: str, columns: Sequence[str], rows: Iterable[Sequence[Content]], kind: str, groups: Sequence[str] = ()
) -> Element:
    """Each of `groups` stands over two columns. The first cell of a row is its heading; alone, it heads a section."""

    def line(first: Content, *rest: Content) -> Element:
        if not rest:
            return _tag("tr", _tag("th", first, colspan=str(len(columns))), kind="section")
        return _tag("tr", _tag("th", first), *(_tag("td", cell) for cell in rest))

    over = [_tag("tr", _tag("th"), *(_tag("th", name, colspan="2") for name in groups))] if groups else []
    head = _tag("thead", *over, _tag("tr", *(_tag("th", column) for column in columns)))
    body = (line(*row) for row in rows)
    caption = [_tag("caption", _tag("mark", label))] if label else []
    table = _tag("table", *caption, head, _tag("tbody", *body), kind=f"{kind} paired" if groups else kind)
    return _tag("div", table, kind="scroll", tabindex="0")


def _estimate(estimate: Estimate, digits: int, sign: str = "", kind: str = "") -> Element:
    value, low, high = (number(x, digits, sign) for x in astuple(estimate))
    shown = _tag("span", value, kind=kind)
    if math.isnan(estimate.low):
        return _tag("span", shown)
    return _tag("span", shown, " ", _tag("small", f"{low} to {high}" if sign else f"{low}\u2013{high}"))


def _few_at_a_time(items: Sequence[T]) -> list[Sequence[T]]:
    return [items[start : start + _SETS_PER_TABLE] for start in range(0, len(items), _SETS_PER_TABLE)]


def _by_knowledge(summaries: Sequence[Summary], catalogue: Catalogue) -> dict[bool | None, list[str]]:
    systems = catalogue.in_order(system for summary in summaries for system in summary.metrics)
    return {knows: list(group) for knows, group in groupby(systems, lambda system: catalogue[system].knows_others)}


def _overview(measured: Sequence[Summary], catalogue: Catalogue, label: str) -> Element:
    rows: list[Sequence[Content]] = []
    for knows, systems in _by_knowledge(measured, catalogue).items():
        columns = []
        for summary in measured:
            metrics = [summary.metrics.get(system, Metrics()) for system in systems]
            for estimates, digits in ([m.eer for m in metrics], 2), ([m.min_cprimary for m in metrics], 3):
                values = [estimate.value for estimate in estimates if not math.isnan(estimate.value)]
                best = min(values) if knows is not None and len(set(values)) > 1 else None
                columns.append([_estimate(e, digits, kind="best" if e.value == best else "") for e in estimates])
        names = (_tag("span", system, title=catalogue[system].about) for system in systems)
        rows += [[_KNOWLEDGE[knows]], *zip(names, *columns, strict=True)]
    heads = ["System", *["EER %", "DCF"] * len(measured)]
    return _table(label, heads, rows, "numbers", [summary.name for summary in measured])


def _systems(summaries: Sequence[Summary], catalogue: Catalogue) -> Element:
    rows = []
    for knows, systems in _by_knowledge(summaries, catalogue).items():
        rows += [[_KNOWLEDGE[knows]]]
        rows += [[s, catalogue[s].about + (" This is the main score." if s == catalogue.main else "")] for s in systems]
    return _table("", ["System", "What it is"], rows, "systems")


def _finding(difference: Estimate, digits: int) -> Element:
    kind = {"held": "held", "the opposite held": "reversed"}.get(difference.verdict, "open")
    return _tag("span", _tag("span", difference.verdict, kind=f"verdict {kind}"), _estimate(difference, digits, "+"))


def _claims(by_set: Sequence[tuple[str, list[Claim]]], label: str) -> Element:
    found = [{claim.words: claim for claim in claims} for _, claims in by_set]
    rows = []
    for words, any_claim in {words: claim for claims in found for words, claim in claims.items()}.items():
        row: list[Content] = [_tag("span", words, " ", _tag("small", f"{any_claim.system} - {any_claim.baseline}"))]
        for claim in (claims.get(words) for claims in found):
            row += [_finding(claim.eer, 2), _finding(claim.min_cprimary, 3)] if claim else ["-", "-"]
        rows.append(row)
    heads = ["Claim", *["EER, points", "DCF"] * len(by_set)]
    return _table(label, heads, rows, "numbers claims", [name for name, _ in by_set])


def _histogram(title: str, histogram: Histogram) -> Element:
    peak = max(histogram.targets.max(), histogram.nontargets.max())
    shapes = []
    for kind, shares in ("nontargets", histogram.nontargets), ("targets", histogram.targets):
        steps = "".join(f"V{100 - 97 * share / peak:.1f}h1" for share in shares)
        shapes.append(_tag("path", d=f"M0 100{steps}V100", kind=kind))
    picture = _tag("svg", *shapes, viewBox=f"0 0 {HISTOGRAM_BINS} 100", preserveAspectRatio="none", role="img")
    picture.set("aria-label", f"Scores of {title}")
    ticks = (_tag("small", f"{score:.4g}") for score in np.linspace(histogram.low, histogram.high, 3))
    return _tag("figure", _tag("figcaption", title), picture, _tag("div", *ticks, kind="ticks"))


def _test_set(summary: Summary, label: str) -> list[Element]:
    counts = [f"{summary.trials:,} trials"]
    counts += [f"{summary.targets:,} targets"] if summary.targets is not None else []
    counts += [f"{summary.known:,} known non-targets"] if summary.known is not None else []
    counts += [f"{summary.speakers:,} speakers"] if summary.speakers else []
    parts = [_tag("p", ", ".join(counts) + ".")]
    parts += [_tag("p", f"Note: {remark}.", kind="remark") for remark in summary.remarks()]
    if summary.obstacle:
        return parts
    images = []
    for group, plot in summary.plots.items():
        source = "data:image/png;base64," + base64.b64encode(plot["png"]).decode()
        images.append(_tag("img", src=source, alt=f"DET curves on {summary.name}: {group}"))
    rows = []
    for system, m in summary.metrics.items():
        costs = m.min_cprimary.value, m.act_cprimary, m.min_dcf, m.act_dcf
        decisions = number(m.misses, 2), number(m.false_alarms, 3)
        bits = number(m.cllr, 3), number(m.min_cllr, 3)
        rows.append([system, number(m.eer.value, 2), *(number(cost, 3) for cost in costs), *decisions, *bits])
    heads = ["System", "EER %", "Min. C_primary", "Actual C_primary", "Min. DCF at 0.01", "Actual DCF"]
    heads += ["Misses %", "False alarms %", "Cllr", "Min. Cllr"]
    key = _tag("span", "Non-targets", kind="nontargets"), " and ", _tag("span", "targets", kind="targets")
    histograms = (_histogram(titled(label, name), h) for name, h in summary.histograms.items())
    return [
        *parts,
        _tag("p", _ABOUT_PLOTS),
        _tag("div", *images, kind="plots"),
        _tag("h3", "Costs, calibration and the default decision"),
        _tag("p", _ABOUT_COSTS),
        _table(label, heads, rows, "numbers"),
        _tag("h3", "Score histograms"),
        _tag("p", *key, ", each as a share of its class. The outer bins include the scores beyond them."),
        _tag("div", *histograms, kind="histograms"),
    ]


def _skipped(summaries: Sequence[Summary], run: Run) -> list[Element]:
    parts = []
    for name, reasons in run.skipped.items():
        shown = list(reasons.items())[:_MAX_SKIPPED_ROWS]
        rest = f" (the first {len(shown)}; all are in its file 'skipped')" if len(shown) < len(reasons) else ""
        table = _table(run.label, ["Utterance", "Reason"], shown, "words")
        parts.append(_tag("details", _tag("summary", f"{name}: {len(reasons):,} skipped{rest}"), table))
    if not parts:
        return [_tag("p", "Every utterance was usable.")]
    rows = [[s.name, f"{s.trials:,}", f"{s.skipped:,}", f"{s.skipped_targets:,}"] for s in summaries]
    return [_table(run.label, ["Test set", "Trials", "Skipped", "Skipped targets"], rows, "numbers"), *parts]


def _settings(run: Run) -> list[Element]:
    def listing(heads: list[str], values: Mapping[str, str]) -> Element:
        return _tag("div", _table("", heads, values.items(), "words"))

    configs = (_tag("details", _tag("summary", name), _tag("pre", text)) for name, text in run.configs.items())
    lists = listing(["Setting", "Value"], run.settings), listing(["Software", "Version"], run.versions)
    return [_tag("div", *lists, kind="columns"), *configs]


def render_page(summaries: Sequence[Summary], catalogue: Catalogue, run: Run) -> str:
    sections: list[tuple[str, list[Element]]] = []
    if measured := [summary for summary in summaries if not summary.obstacle]:
        lost = [f"{summary.skipped:,} in {summary.name}" for summary in measured if summary.skipped]
        lost += [f"{n:,} in {s.name} for {source}" for s in measured for source, n in s.skipped_elsewhere.items() if n]
        warning = [_tag("p", f"Skipped trials count as rejected: {', '.join(lost)}.", kind="remark")] if lost else []
        tables = [_overview(some, catalogue, run.label) for some in _few_at_a_time(measured)]
        sections.append(("Results", [_tag("p", _ABOUT_RESULTS), *warning, *tables]))
        sections.append(("The systems", [_systems(measured, catalogue)]))
    for heading, by_set in (
        ("Comparisons", [(summary.name, summary.comparisons) for summary in summaries if summary.comparisons]),
        ("The papers' claims", [(summary.name, summary.claims) for summary in summaries if summary.claims]),
    ):
        if tables := [_claims(some, run.label) for some in _few_at_a_time(by_set)]:
            sections.append((heading, [_tag("p", _ABOUT_CLAIMS), *tables]))
    sections += [(summary.name, _test_set(summary, run.label)) for summary in summaries]
    sections += [("Skipped utterances", _skipped(summaries, run)), ("Settings and versions", _settings(run))]

    title = "Speaker verification results"
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", titled(run.label, title)),
        _tag("style", (files("sv.evaluation") / "page.css").read_text()),
    )
    header = _tag(
        "header",
        _tag("h1", title, " ", _tag("mark", run.label) if run.label else ""),
        *(_tag("p", note, kind="remark") for note in run.notes),
        _tag("nav", *(_tag("a", name, href=f"#part{i}") for i, (name, _) in enumerate(sections))),
    )
    main = (_tag("section", _tag("h2", name), *parts, id=f"part{i}") for i, (name, parts) in enumerate(sections))
    page = _tag("html", head, _tag("body", header, _tag("main", *main)), lang="en-GB")
    return f"<!DOCTYPE html>\n{tostring(page, encoding='unicode', method='html')}\n"
