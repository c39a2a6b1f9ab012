"""One recording's turns on a time line, as an HTML page that needs no other file and no script."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from sv.io.lists.rttm import Turn

_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 70em; margin: 2em auto; padding: 0 2em; overflow-wrap: anywhere }
h2 { font-size: 1em; margin: 0.8em 0 0.2em } small { font-weight: normal; opacity: 0.7; margin-left: 0.8em }
.lane, .axis { position: relative; height: 1.6em } .lane { background: #8882 } .axis { margin-top: 0.3em }
.lane span { position: absolute; height: 100%; min-width: 1px; background: currentColor }
.axis span { position: absolute; border-left: 1px solid; padding-left: 0.3em; font-size: 0.8em; white-space: nowrap }
summary { margin-top: 1.5em } td, th { padding-right: 2em; text-align: left; font-variant-numeric: tabular-nums }
"""
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"  # Okabe and Ito's, for colour blindness.
_TICK_SECONDS = 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return (f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else f"{minutes}") + f":{tenths / 10:04.1f}"


def _add(parent: Element, tag: str, text: str = "", kind: str = "", **attributes: str) -> Element:
    child = SubElement(parent, tag, attributes | ({"class": kind} if kind else {}))
    child.text = text
    return child


def time_line(name: str, turns: Sequence[Turn]) -> str:
    """A lane for each speaker, and then a table of the turns."""
    page, length = Element("html", lang="en"), max((turn.end for turn in turns), default=0)
    head, body = _add(page, "head"), _add(page, "body")
    _add(head, "meta", charset="utf-8")
    _add(head, "meta", name="viewport", content="width=device-width")
    _add(head, "title", f"Who speaks when in {name}")
    _add(head, "style", _STYLE)
    _add(body, "h1", name)
    for number, speaker in enumerate(dict.fromkeys(turn.speaker for turn in turns)):
        own = [turn for turn in turns if turn.speaker == speaker]
        _add(_add(body, "h2", speaker), "small", f"speaks for {_clock(sum(turn.end - turn.start for turn in own))}")
        lane = _add(body, "div", kind="lane", style=f"color: {_COLOURS[number % len(_COLOURS)]}")
        for turn in own:
            place = f"left: {turn.start / length:.3%}; width: {(turn.end - turn.start) / length:.3%}"
            _add(lane, "span", style=place, title=f"{_clock(turn.start)} to {_clock(turn.end)}")
    axis = _add(body, "div", "" if turns else "No speech was found.", "axis")
    for tick in range(0, int(length), next((step for step in _TICK_SECONDS if 7 * step > length), _TICK_SECONDS[-1])):
        _add(axis, "span", _clock(tick).removesuffix(".0"), style=f"left: {tick / length:.3%}")
    _add(details := _add(body, "details"), "summary", "All turns")
    table = _add(details, "table")
    rows = [("Start", "End", "Speaker"), *((_clock(turn.start), _clock(turn.end), turn.speaker) for turn in turns)]
    for number, cells in enumerate(rows):
        row = _add(table, "tr")
        for cell in cells:
            _add(row, "td" if number else "th", cell)
    return "<!DOCTYPE html>\n" + tostring(page, "unicode", method="html")
