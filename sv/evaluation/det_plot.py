"""DET plots: the ROC convex hull on probit axes."""

import io
import textwrap
from collections.abc import Collection, Mapping, Sequence
from itertools import cycle
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from sv.arrays import FloatArray
from sv.evaluation.metrics import PRIMARY_PRIORS, Detection, dcf

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TICKS: FloatArray = np.array([0.001, 0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60, 80, 90, 95, 99]) / 100
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#b0569b", "#333333", "#c99400"]  # Distinct to colour-blind eyes too.
_DASHES = ["-", "--", "-.", ":", "-"]
_STYLE = {"text.parse_math": False, "font.size": 9, "pdf.fonttype": 42, "axes.edgecolor": "#888888"}
_MARKERS = {
    "o": "EER",
    "^": f"Least cost, prior {PRIMARY_PRIORS[0]}",
    "s": f"Least cost, prior {PRIMARY_PRIORS[1]}",
    "X": f"Actual decisions, prior {PRIMARY_PRIORS[0]}",
}


def probit(rates: FloatArray | Sequence[float]) -> FloatArray:
    return np.array([NormalDist().inv_cdf(rate) for rate in np.clip(rates, 1e-9, 1 - 1e-9)])


def _curve(system: Detection) -> tuple[FloatArray, FloatArray]:
    """Points along the hull, whose straight edges bend on these axes, most of all near their ends."""
    p_miss, p_fa = system.hull
    vertices = np.arange(len(p_miss))
    along = (vertices[:, None] + np.sin(np.linspace(0, np.pi / 2, 2 + 600 // len(vertices))) ** 4).ravel()
    return np.interp(along, vertices, p_fa), np.interp(along, vertices, p_miss)


def _operating_points(system: Detection, calibrated: bool) -> list[tuple[float, float]]:
    """P_fa and P_miss, in the order of `_MARKERS`."""
    p_miss, p_fa = system.hull
    best = [dcf(p_miss, p_fa, prior).argmin() for prior in PRIMARY_PRIORS]
    miss, false_alarm = system.actual_errors(PRIMARY_PRIORS[0])
    actual = [(float(false_alarm), float(miss))] if calibrated else []
    return [(system.eer(), system.eer()), *((p_fa[i], p_miss[i]) for i in best), *actual]


def _ticks(low: float, high: float) -> FloatArray:
    """From the last tick at or below `low` to the first at or above `high`, as far as there are ticks."""
    first, last = int(_TICKS.searchsorted(low, "right")) - 1, int(_TICKS.searchsorted(high))
    return _TICKS[max(first, 0) : last + 1]


def det_figure(systems: Mapping[str, Detection], title: str, calibrated: Collection[str] = ()) -> "Figure":
    """A point beyond an axis, such as one without false alarms, is drawn on the edge."""
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    points = {name: _operating_points(system, name in calibrated) for name, system in systems.items()}
    p_fa, p_miss = np.concatenate(list(points.values())).T
    nontargets = max(len(system.known) + len(system.unknown) for system in systems.values())
    targets = max(len(system.targets) for system in systems.values())
    eers = [system.eer() for system in systems.values()]
    x_ticks = _ticks(min(max(1 / nontargets, 1e-5), 0.02), max(0.4, 1.5 * max(eers), p_fa.max()))
    y_ticks = _ticks(min(max(1 / targets, min(eers) / 5), 0.05), max(0.4, p_miss.max()))

    rows = max(len(systems), len(_MARKERS))
    lines = textwrap.wrap(title, 56, max_lines=3)
    below, above = 0.7 + 0.185 * rows, 0.2 + 0.18 * len(lines)  # Inches.
    height = below + 3.8 + above
    figure = Figure((5, height))
    axes = figure.add_axes((0.125, below / height, 0.84, 3.8 / height))
    axes.set_title("\n".join(lines), fontsize=10)
    axes.plot([-6, 6], [-6, 6], color="#bbbbbb", linewidth=0.7)
    curves = []
    for (name, system), colour, dashes in zip(systems.items(), cycle(_COLOURS), cycle(_DASHES)):
        curves += axes.plot(*map(probit, _curve(system)), color=colour, linestyle=dashes, linewidth=1.5)
        for marker, (fa, miss) in zip(_MARKERS, points[name], strict=False):
            x, y = probit([np.clip(fa, *x_ticks[[0, -1]]), np.clip(miss, *y_ticks[[0, -1]])])
            style: dict[str, Any] = {"markeredgecolor": "white", "markeredgewidth": 0.6, "clip_on": False, "zorder": 3}
            axes.plot(x, y, marker=marker, color=colour, markersize=6 if marker in "os" else 8, **style)
    for axis, ticks in (axes.xaxis, x_ticks), (axes.yaxis, y_ticks):
        axis.set_ticks(probit(ticks), [f"{100 * tick:g}" for tick in ticks])
    axes.set(
        xlim=probit(x_ticks[[0, -1]]), xlabel="False alarms (%)", ylim=probit(y_ticks[[0, -1]]), ylabel="Misses (%)"
    )
    axes.grid(color="#e6e6e6", linewidth=0.6)

    top = (below - 0.5) / height
    names = [name if len(name) <= 30 else f"…{name[-29:]}" for name in systems]
    figure.legend(curves, names, loc="upper left", bbox_to_anchor=(0.02, top), frameon=False, fontsize=8.5)
    shown = list(_MARKERS)[: max(map(len, points.values()))]
    keys = [Line2D([], [], marker=marker, color="#666666", markersize=5, linestyle="") for marker in shown]
    labels = [_MARKERS[marker] for marker in shown]
    figure.legend(keys, labels, loc="upper right", bbox_to_anchor=(0.99, top), frameon=False, fontsize=8.5)
    return figure


def figure_files(figure: "Figure", formats: Sequence[str]) -> dict[str, bytes]:
    """The contents of a file in each format: `pdf`, `png` or `svg`."""
    streams = {kind: io.BytesIO() for kind in formats}
    for kind, stream in streams.items():
        figure.savefig(stream, format=kind, dpi=160, metadata={"CreationDate": None} if kind == "pdf" else None)
    return {kind: stream.getvalue() for kind, stream in streams.items()}


def plot_det(
    systems: Mapping[str, Detection], title: str, formats: Sequence[str], calibrated: Collection[str] = ()
) -> dict[str, bytes]:
    from matplotlib import style

    with style.context(["default", _STYLE]):
        return figure_files(det_figure(systems, title, calibrated), formats)
