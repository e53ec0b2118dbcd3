"""Tables and charts that a `Result` carries to the page and to Markdown. Their text is already redacted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import ClassVar, TypeAlias

from memtest._core.values import format_value
from memtest._core.words import one_line


@dataclass(frozen=True)
class TextTable:
    kind: ClassVar[str] = "table"
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def lines(self) -> list[str]:
        """As plain text, a row to a line."""
        return [" | ".join(map(one_line, row)) for row in (self.columns, *self.rows)]


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    of: int | None = None
    """With this, the bar is a share, as in "8 of 10". Without, it is drawn against the longest bar."""

    @property
    def text(self) -> str:
        return f"{self.count:,}" + ("" if self.of is None else f" of {self.of:,}")


@dataclass(frozen=True)
class BarChart:
    kind: ClassVar[str] = "bars"
    title: str
    bars: Sequence[Bar]
    note: str = ""


@dataclass(frozen=True)
class LineChart:
    """Shares from 0 to 1, against dates or against counts."""

    kind: ClassVar[str] = "lines"
    title: str
    x_label: str
    lines: Mapping[str, Sequence[tuple[date | int, float]]]
    """Up to four, by name. Each has its points in order."""
    target: float | None = None
    """A share to mark with a dashed line."""
    note: str = ""
    bands: Mapping[str, Sequence[tuple[float, float]]] = field(default_factory=dict)
    """For a line of that name, the low and the high bound at each of its points."""


Exhibit: TypeAlias = TextTable | BarChart | LineChart


def as_table(exhibit: Exhibit) -> TextTable:
    """A chart's figures, for Markdown and for a reader who cannot see the chart."""
    if isinstance(exhibit, TextTable):
        return exhibit
    if isinstance(exhibit, BarChart):
        return TextTable(
            exhibit.title, ["What", "How many"], [[bar.label, bar.text] for bar in exhibit.bars], exhibit.note
        )
    lines = [dict(points) for points in exhibit.lines.values()]
    rows = []
    for x in sorted({x for line in lines for x in line}):
        rows.append([x_text(x), *(f"{line[x]:.0%}" if x in line else "" for line in lines)])
    return TextTable(exhibit.title, [exhibit.x_label, *exhibit.lines], rows, exhibit.note)


def x_text(x: date | int) -> str:
    return format_value(x) if isinstance(x, date) else f"{x:,}"
