"""A run's results in the form of a paper's tables and figures."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from sv.errors import InputError
from sv.evaluation.metrics import Detection
from sv.evaluation.scored_set import ScoredSet
from sv.evaluation.summary import count_trials
from sv.evaluation.systems import titled
from sv.evaluation.tables import number
from sv.io.streams import open_output
from sv.io.text import write_lines
from sv.recipe.results import optional_lines, read_label

FORMATS = ("pdf", "png")


class Paper:
    """Writes to `exp/results`. A labelled run, such as a synthetic one, is never set beside published values."""

    def __init__(self, data: Path, exp: Path) -> None:
        self._label = read_label(data)
        self._notes = optional_lines(data / "notes")
        self._folder = exp / "results"
        self._folder.mkdir(exist_ok=True)
        self._lines: list[str] = []

    def title(self, words: str) -> str:
        return titled(self._label, words)

    def cell(self, value: float, published: float | None, digits: int) -> str:
        return number(value, digits) + ("" if self._label or published is None else f" ({published:.{digits}f})")

    def detections(self, scored: ScoredSet, systems: Collection[str]) -> dict[str, Detection]:
        """The systems' errors. What a reader has to know about them joins the notes."""
        if absent := [system for system in systems if system not in scored.scores]:
            raise InputError(
                f"{scored.folder} has no {absent[0]}; if it could not be calibrated, give --calibrate false"
            )
        self._notes += [f"{scored.name}: {remark}." for remark in count_trials(scored).remarks()]
        return {system: scored.detection(system) for system in systems}

    def add_table(self, title: str, rows: Sequence[Sequence[str]], names: int = 1) -> None:
        """The first `names` columns are words, and the others numbers."""
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        self._lines += ["", self.title(title)]
        for row in rows:
            cells = (cell.ljust(widths[i]) if i < names else cell.rjust(widths[i]) for i, cell in enumerate(row))
            self._lines.append("   ".join(cells).rstrip())

    def add_figure(self, name: str, files: Mapping[str, bytes]) -> None:
        for kind, content in files.items():
            with open_output(self._folder / f"{name}.{kind}") as stream:
                stream.write(content)

    def finish(self, remark: str) -> None:
        """Print the tables, and keep them with the run's notes."""
        if self._lines:
            lines = [*self._lines, "", remark + ("" if self._label else " Published values are in brackets.")]
            write_lines(self._folder / "paper_tables.txt", lines[1:] + self._notes)
            print("\n".join(lines))
