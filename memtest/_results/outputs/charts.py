"""Where the marks of each chart go. `templates/charts.html` draws them, in a box of `WIDTH` by `HEIGHT`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import get_args

from memtest._core.sizes import currency, size, with_size
from memtest._core.values import Money, Value, format_value
from memtest._results.coverage import CasePoint, PointKind, ScopePanel
from memtest._results.exhibits import LineChart, x_text

WIDTH, HEIGHT = 320, 150
TOP, BOTTOM = 10, HEIGHT - 22
_MARGIN = 8
_HEADROOM = Decimal("1.5")
_LETTER = 6.8
"""About how wide a character of a label is."""


@dataclass(frozen=True)
class Axis:
    """From values to positions. A value beyond either end is drawn at that end."""

    low: float
    high: float
    start: float
    end: float

    def at(self, value: float) -> float:
        share = 0.5 if self.high == self.low else min(max((value - self.low) / (self.high - self.low), 0), 1)
        return round(self.start + share * (self.end - self.start), 1)


@dataclass(frozen=True)
class Plot:
    left: float
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    right: float = WIDTH - _MARGIN


@dataclass(frozen=True)
class ScopePlot:
    plot: Plot
    box: tuple[float, float, float, float] | None
    """The x, y, width and height of what is covered."""
    marks: Sequence[tuple[float, float, CasePoint]]
    undrawn: int
    """Cases with no amount, or with one in another currency."""


def scope_plot(panel: ScopePanel) -> ScopePlot:
    """The scales keep the covered box large, since the cases that matter lie just inside and outside its edges."""
    amounts = [point.amount for point in panel.points if isinstance(point.amount, Money | Decimal)]
    unit: Value = next(iter(amounts), Decimal(1)) if panel.ceiling is None else panel.ceiling
    drawn = []
    for point in sorted(panel.points, key=lambda point: get_args(PointKind).index(point.kind)):
        if isinstance(point.amount, Money | Decimal) and currency(point.amount) == currency(unit):
            drawn.append((point, size(point.amount)))
    mark = max((amount for _, amount in drawn), default=Decimal(1)) if panel.ceiling is None else size(unit)
    label = format_value(with_size(unit, mark))
    left = min(len(label) * _LETTER + 10, WIDTH / 2)
    y = Axis(0, float(max(mark, Decimal(0)) * _HEADROOM) or 1, BOTTOM, TOP)
    edges = [day.toordinal() for day in (panel.first, panel.last) if day]
    days = [*edges, *(point.day.toordinal() for point in panel.points)]
    low, high = min(days), max(days)
    if len(edges) == 2:
        reach = max(edges[1] - edges[0], 4) // 2
        low, high = max(low, edges[0] - reach), min(high, edges[1] + reach)
    x = Axis(low, high, left + 3 * _MARGIN, WIDTH - 4 * _MARGIN)
    box = None
    if panel.ceiling is not None:
        start = x.at(panel.first.toordinal()) - 1 if panel.first else left
        end = x.at(panel.last.toordinal()) + 1 if panel.last else WIDTH - _MARGIN
        box = (start, y.at(float(mark)), round(max(end - start, 0), 1), round(BOTTOM - y.at(float(mark)), 1))
    marks: dict[tuple[int, int, PointKind], CasePoint] = {}
    for point, amount in drawn:
        across, up = x.at(point.day.toordinal()), y.at(float(amount))
        # A penny or a day over the edge is drawn far enough outside to be seen.
        if box and amount > mark:
            up = min(up, box[1] - _MARGIN)
        if box and panel.first and point.day < panel.first:
            across = min(across, box[0] - _MARGIN)
        if box and panel.last and point.day > panel.last:
            across = max(across, box[0] + box[2] + _MARGIN)
        marks.setdefault((round(across), round(up), point.kind), point)
    ticked = sorted(set(edges if len(edges) == 2 and x.at(edges[1]) - x.at(edges[0]) > 85 else (low, high)))
    x_ticks = [(x.at(day), _short_day(date.fromordinal(day))) for day in ticked]
    plot = Plot(left, x_ticks, [(BOTTOM, "0"), (y.at(float(mark)), label)] if mark > 0 else [(BOTTOM, "0")])
    return ScopePlot(plot, box, [(*key[:2], point) for key, point in marks.items()], len(panel.points) - len(drawn))


def _short_day(day: date) -> str:
    number, month, year = format_value(day).split()
    return f"{number} {month[:3]} {year}"


@dataclass(frozen=True)
class LinePlot:
    plot: Plot
    lines: Sequence[tuple[str, Sequence[tuple[float, float]], Sequence[tuple[float, float]]]]
    """For each, its name, its points, and the outline of its band."""
    target: float | None


def line_plot(chart: LineChart, width: int, height: int) -> LinePlot:
    xs = sorted({x for points in chart.lines.values() for x, _ in points}) or [0]
    left = 44
    x, y = Axis(_number(xs[0]), _number(xs[-1]), left + 4 * _MARGIN, width - 5 * _MARGIN), Axis(0, 1, height - 22, TOP)
    lines = []
    for name, given in chart.lines.items():
        points = [(x.at(_number(at)), y.at(share)) for at, share in given]
        bounds = list(zip(points, chart.bands.get(name, ()), strict=False))
        band = [(point[0], y.at(high)) for point, (_, high) in bounds]
        band += [(point[0], y.at(low)) for point, (low, _) in reversed(bounds)]
        lines.append((name, points, band))
    x_ticks: list[tuple[float, str]] = []
    for value in xs:
        at = x.at(_number(value))
        if not x_ticks or value == xs[-1] or min(at - x_ticks[-1][0], x.end - at) > 100:
            x_ticks.append((at, _short_day(value) if isinstance(value, date) else x_text(value)))
    y_ticks = [(y.at(share), f"{share:.0%}") for share in (0, 0.25, 0.5, 0.75, 1)]
    target = None if chart.target is None else y.at(chart.target)
    return LinePlot(Plot(left, x_ticks, y_ticks, width - _MARGIN), lines, target)


def _number(x: date | int) -> int:
    return x.toordinal() if isinstance(x, date) else x
