"""Tables and charts that a `Result` carries to the page and to Markdown. Their text is already redacted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import ClassVar, TypeAlias


@dataclass(frozen=True)
class TextTable:
    kind: ClassVar[str] = "table"
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    of: int | None = None
    """With this, the bar is a share, as in "8 of 10". Without, it is drawn against the longest bar."""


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
